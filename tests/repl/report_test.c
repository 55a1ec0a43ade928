/* The HTML report and the SVG plots, as a browser reads them. */
#include <unistd.h>

#include "support/repl.h"

#define HOSTILE "<img src=x onerror=alert(1)></svg>&amp;"

static const char *write_outputs() {
    kfold("data/seals.csv", "ALTER TABLE seals RENAME kidney TO \"" HOSTILE "\"",
          "ALTER TABLE seals RENAME TO \"<script>\"",
          format(".report %s cv_ridge('<script>', 'age', 10, grid_log(1e10, 1e-2, 100))",
                 get_scratch_path("r.html")),
          format(".plot path --out %s", get_scratch_path("p.svg")));
    return read_file(get_scratch_path("r.html"));
}

static void test_report_is_self_contained(void **state) {
    const char *page = replace_all(write_outputs(), "http://www.w3.org/2000/svg", "");
    const char *const absent[] = {"<script", "<img", "<link", "http:", "https:", "url("};
    for (size_t i = 0; i < LENGTH(absent); i++) {
        assert_null(strstr(page, absent[i]));
    }
    assert_contains(page, "<pre>SELECT * FROM cv_ridge(&#39;&lt;script&gt;&#39;, &#39;age&#39;, "
                          "10, grid_log(1e10, 1e-2, 100));");
}

/* The document as Chromium has it after loading. Skips the test without Chromium. */
static const char *load_in_browser(const char *path) {
    int status;
    (void)run_program((const char *[]){"sh", "-c", "command -v chromium", nullptr}, nullptr,
                      &status);
    if (status != 0 && !getenv("KFOLD_REQUIRE_BROWSER")) {
        skip();
    }
    const char *arguments[] = {"chromium",
                               "--headless",
                               "--disable-gpu",
                               "--disable-quic",
                               "--no-first-run",
                               "--disable-background-networking",
                               "--disable-component-update",
                               "--disable-sync",
                               format("--user-data-dir=%s", get_scratch_path("profile")),
                               "--dump-dom",
                               format("file://%s", path),
                               geteuid() == 0 ? "--no-sandbox" : nullptr,
                               nullptr};
    const char *document = run_program(arguments, nullptr, &status);
    assert_int_equal(status, 0);
    return document;
}

/* What a script finds in the page, when that is in a frame of this width. The page allows no
 * script, so this runs in a copy without that rule. */
static const char *probe(const char *page, int width) {
    const char *script =
        "<script>const all = s => [...document.querySelectorAll(s)];"
        "const box = e => e.getBoundingClientRect();"
        "const inside = (a, b) =>"
        "  a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;"
        "const shown = all('svg').filter(s => box(s).height > 0);"
        "const clipped = s =>"
        "  [...s.querySelectorAll('text')].some(t => !inside(box(t), box(s)));"
        "parent.document.title = ['plots', shown.length,"
        "  'titles', new Set(shown.map(s => s.firstElementChild.textContent)).size,"
        "  'images', all('img').length, 'clipped', shown.filter(clipped).length,"
        "  'scrolls', document.documentElement.scrollWidth > innerWidth,"
        "  'named', all('td').filter(c => c.textContent.endsWith('</svg>&amp;')).length"
        "].join(' ');</script></body>";
    page = replace_all(replace_all(page, "Content-Security-Policy", "x"), "</body>", script);
    page = replace_all(replace_all(page, "&", "&amp;"), "\"", "&quot;");
    return load_in_browser(write_file(
        "probe.html",
        format("<meta charset=utf-8><iframe width=%d srcdoc=\"%s\"></iframe>", width, page)));
}

static void test_report_renders_in_browser(void **state) {
    const char *page = write_outputs();
    for (int width = 390; width < 1000; width += 500) {
        assert_contains(strstr(probe(page, width), "<html"),
                        "<title>plots 6 titles 6 images 0 clipped 0 scrolls false named 3</title>");
    }
    const char *picture = load_in_browser(get_scratch_path("p.svg"));
    assert_contains(picture, "&lt;img src=x");
    assert_null(strstr(picture, "parsererror"));
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_report_is_self_contained),
                                       SQL_TEST(test_report_renders_in_browser)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
