/* The shell harms no file: not a database, an input, or what an output held before a failure. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <pty.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/repl.h"

#define WAL_TABLE "PRAGMA journal_mode = WAL; CREATE TABLE t(a); INSERT INTO t VALUES (1)"

static sqlite3 *connect_to(const char *path, const char *sql) {
    sqlite3 *other;
    assert_int_equal(sqlite3_open(path, &other), SQLITE_OK);
    assert_int_equal(sqlite3_exec(other, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    return other;
}

/* With SQLite's usual page size, which is not the shell's. */
static const char *create_database(const char *name, const char *sql) {
    sqlite3_close(connect_to(get_scratch_path(name), format("PRAGMA page_size = 4096; %s", sql)));
    return get_scratch_path(name);
}

static const char *values(const char *path, const char *sql) {
    return kfold(path, ".mode csv", ".headers off", sql);
}

/* Runs a script of sh in the scratch folder, with the program as "$0". */
static const char *in_scratch(const char *script, bool succeeds) {
    return run_repl(
        (const char *[]){"env", "-C", get_scratch_path(""), "sh", "-c", script, REPL, nullptr},
        nullptr, succeeds);
}

static void test_rejects_open_database_as_output_or_input(void **state) {
    assert_contains(in_scratch("\"$0\" n.db '.output n.db' 'CREATE TABLE t(a)' 'SELECT 1'", false),
                    "n.db is a database that is open");
    const char *file = create_database("w.db", WAL_TABLE);
    assert_int_equal(link(file, get_scratch_path("hard")), 0);
    assert_int_equal(symlink(file, get_scratch_path("soft")), 0);
    const char *const commands[] = {"output", "save", "import", "read"};
    const char *const names[] = {"w.db", "hard", "soft", "w.db-wal", "w.db-shm", "./w.db-journal"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        for (size_t j = 0; j < LENGTH(names); j++) {
            const char *line = format(".%s %s", commands[i], get_scratch_path(names[j]));
            assert_contains(kfold_fails(file, line), "a database that is open");
            assert_contains(kfold_fails(":memory:", format("ATTACH '%s' AS w", file), line),
                            "a database that is open");
        }
    }
    assert_string_equal(values(file, "SELECT * FROM t"), "1\n");
}

static void test_rejects_journal_script_and_new_database_as_output(void **state) {
    const char *file = create_database("w.db", WAL_TABLE), *copy = write_file("copy.db", "");
    assert_contains(kfold_fails(":memory:", format(".output %s-wal", file)), "part of a database");
    const char *script = write_file("s.sql", ".output s.sql\nSELECT 2;\n");
    assert_contains(in_scratch("\"$0\" '.read s.sql'", false), "an input of this run");
    assert_contains(in_scratch("\"$0\" <s.sql", false), "an input of this run");
    assert_contains(read_file(script), "SELECT 2;");
    for (int is_new = 0; is_new < 2; is_new++) {
        assert_contains(kfold_fails(file, format(".output %s", copy),
                                    format("VACUUM INTO %Q", copy), "SELECT 1"),
                        "database");
        assert_string_equal(values(copy, "SELECT * FROM t"), "1\n");
        assert_int_equal(unlink(copy), 0);
    }
}

static void test_closes_output_that_becomes_database(void **state) {
    const char *file = get_scratch_path("n.db"), *output = format(".output %s", file);
    assert_contains(kfold_fails(":memory:", output,
                                format("ATTACH '%s' AS n; CREATE TABLE n.t(a); SELECT 1", file)),
                    ".output has ended");
    assert_contains(kfold_fails(":memory:", output, "SELECT 1", format(".open %s", file)),
                    ".output has ended");
    assert_contains(kfold_fails(":memory:", output, format(".save %s", file)), "end that first");
    assert_string_equal(read_file(file), "");
}

static void test_rejects_imported_file_as_output(void **state) {
    const char *const scripts[] = {
        "\"$0\" a.csv '.output a.csv' 'SELECT * FROM nosuch'",
        "\"$0\" a.csv .open '.output ./a.csv' 'SELECT 1'",
        "\"$0\" - '.output a.csv' 'SELECT 1' < a.csv",
        "\"$0\" :memory: '.import a.csv' '.save a.csv'",
        "\"$0\" a.csv '.plot pairs a --out a.svg'",
        "\"$0\" a.csv \".report a.html cv_ridge('a', 'age')\"",
    };
    const char *text = read_file("data/seals.csv"), *file = write_file("a.csv", text);
    assert_int_equal(symlink(file, get_scratch_path("a.svg")), 0);
    assert_int_equal(link(file, get_scratch_path("a.html")), 0);
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        assert_contains(in_scratch(scripts[i], false), "is an input of this run");
    }
    assert_contains(in_scratch("\"$0\" '.output a.csv' '.import a.csv'", false), "end that first");
    assert_string_equal(read_file(file), text);
}

static void test_failure_preserves_existing_file(void **state) {
    const char *const names[] = {"old.csv", "old.svg", "old.html"};
    const char *const commands[] = {
        "'.output old.csv' 'SELECT 1' 'SELECT * FROM nosuch'",
        "'.output old.csv' 'SELECT * FROM seals'",
        "'.plot pairs seals --out old.svg'",
        "\".report old.html cv_ridge('seals', 'age')\"",
    };
    link_data_into_scratch();
    for (size_t i = 0; i < LENGTH(names); i++) {
        write_file(names[i], "old\n");
    }
    for (size_t i = 0; i < LENGTH(commands); i++) {
        /* The limit on a file's size stands in for a full disk. */
        in_scratch(format("trap '' XFSZ; ulimit -f 1; \"$0\" data/seals.csv %s", commands[i]),
                   false);
    }
    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_string_equal(read_file(get_scratch_path(names[i])), "old\n");
    }
    glob_t found;
    assert_int_equal(glob(get_scratch_path("old*"), 0, nullptr, &found), 0);
    assert_int_equal(found.gl_pathc, LENGTH(names));
    globfree(&found);
}

static void test_replacement_preserves_mode_and_symbolic_links(void **state) {
    const char *file = write_file("old.csv", "a longer text\n"), *alias = get_scratch_path("alias");
    assert_int_equal(chmod(file, 0640), 0);
    assert_int_equal(symlink("old.csv", alias), 0);
    const char *output = format(".output %s", alias);
    kfold(".mode csv", output, "SELECT 0", output, "SELECT 1 a");
    assert_string_equal(read_file(file), "a\n1\n");
    kfold(".mode csv", output, "SELECT printf('%.200000c', 'x') a");
    assert_int_equal(strlen(read_file(file)), 200003);
    struct stat status;
    assert_int_equal(stat(file, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
    assert_string_equal(kfold(".mode csv", ".output /dev/stdout", "SELECT 1 a"), "a\n1\n");
}

/* The hard link shows that the old inode is never written, so no kill can leave it half changed. */
static void test_replacement_never_writes_to_the_old_file(void **state) {
    const char *const names[] = {"old.csv", "old.svg", "old.html"};
    const char *const commands[] = {"'.output old.csv' 'SELECT * FROM seals'",
                                    "'.plot pairs seals --out old.svg'",
                                    "\".report old.html cv_ridge('seals', 'age')\""};
    link_data_into_scratch();
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *file = write_file(names[i], "old\n"), *old_inode = format("%s.link", file);
        assert_int_equal(link(file, old_inode), 0);
        in_scratch(format("\"$0\" data/seals.csv %s", commands[i]), true);
        assert_string_equal(read_file(old_inode), "old\n");
        assert_contains(read_file(file), "age");
    }
    assert_null(strstr(in_scratch("ls -A", true), "kfold"));
}

/* The shell opens the FIFO only after it has written the query's result. */
static void test_kill_leaves_the_old_file_and_no_temporary_file(void **state) {
    const char *file = write_file("old.csv", "old\n");
    assert_int_equal(mkfifo(get_scratch_path("script"), 0600), 0);
    in_scratch("\"$0\" '.output old.csv' \"SELECT printf('%.200000c', 'x')\" '.read script' & "
               "exec 3>script; kill -KILL $!; wait $!; test $? = 137",
               true);
    assert_string_equal(read_file(file), "old\n");
    assert_string_equal(in_scratch("ls -A -I input -I output", true), "old.csv\nscript\n");
}

static void test_save_rejects_targets_that_are_not_files(void **state) {
    const char *const targets[] = {
        ":memory:", "''", "file::memory:", "file:a.db?mode=memory", "file:/a.db?vfs=memdb",
        "/dev/null"};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        assert_contains(kfold_fails("data/seals.csv", format(".save %s", targets[i])),
                        "nothing would be saved; name a file");
    }
}

static bool is_locked(const char *path) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int file = open(path, O_RDWR);
    assert_int_equal(fcntl(file, F_GETLK, &lock), 0);
    close(file);
    return lock.l_type != F_UNLCK;
}

/* Only the prompt goes on after an error, so the shell is given a terminal. */
static void test_rejection_preserves_database_locks(void **state) {
    const char *file = create_database("w.db", WAL_TABLE), *done = get_scratch_path("done");
    int terminal;
    pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
    if (child == 0) {
        setenv("KFOLD_HISTORY", "/dev/null", true);
        execl(REPL, REPL, file, nullptr);
        _exit(EXIT_FAILURE);
    }
    assert_int_equal(mkfifo(done, 0600), 0);
    dprintf(terminal, ".output %s\n.import %s\n.read %s-shm\n.output %s\n", file, file, file, done);
    alarm(60);
    int reader = open(done, O_RDONLY); /* waits for the last line */
    alarm(0);
    bool has_locks = is_locked(file) && is_locked(format("%s-shm", file));
    close(reader);
    close(terminal);
    assert_int_equal(waitpid(child, nullptr, 0), child);
    assert_true(has_locks);
}

static void test_save_replaces_wal_database(void **state) {
    const char *file = create_database("w.db", WAL_TABLE), *save = format(".save %s", file);
    sqlite3 *other = connect_to(file, "SELECT * FROM t");
    assert_contains(kfold_fails("data/seals.csv", save), "close the programs that use it");
    kfold(create_database("small.db", "CREATE TABLE same_page_size(a)"), save);
    assert_int_equal(sqlite3_exec(other, "SELECT * FROM same_page_size", nullptr, nullptr, nullptr),
                     SQLITE_OK);
    sqlite3_close(other);
    kfold("data/seals.csv", save);
    assert_string_equal(values(file, "SELECT count(*) FROM seals; PRAGMA journal_mode; "
                                     "PRAGMA page_size; PRAGMA integrity_check"),
                        "30\nwal\n65536\nok\n");
}

static atomic_bool keeps_writing;

static void *write_rows(void *writer) {
    while (keeps_writing) {
        sqlite3_exec(writer, "INSERT INTO t VALUES (2)", nullptr, nullptr, nullptr);
        usleep(200);
    }
    return nullptr;
}

static void test_save_terminates_with_concurrent_writer(void **state) {
    const char *file = create_database("w.db", WAL_TABLE "; CREATE TABLE big AS SELECT "
                                                         "zeroblob(40000000) b");
    const char *copy = get_scratch_path("copy.db");
    sqlite3 *writer = connect_to(file, "PRAGMA synchronous = OFF; SELECT * FROM t");
    pthread_t thread;
    keeps_writing = true;
    assert_int_equal(pthread_create(&thread, nullptr, write_rows, writer), 0);
    int status;
    run_program((const char *[]){"timeout", "60", REPL, file, format(".save %s", copy), nullptr},
                nullptr, &status);
    keeps_writing = false;
    pthread_join(thread, nullptr);
    sqlite3_close(writer);
    assert_int_equal(status, 0);
    assert_string_equal(values(copy, "SELECT length(b) FROM big; PRAGMA integrity_check"),
                        "40000000\nok\n");
}

static void test_vacuum_preserves_page_size(void **state) {
    const char *file = create_database("old.db", "CREATE TABLE t(a)");
    assert_string_equal(values(file, "VACUUM; PRAGMA page_size"), "4096\n");
    assert_string_equal(
        values(get_scratch_path("new.db"),
               format("ATTACH '%s' AS old; VACUUM old; PRAGMA old.page_size; CREATE TABLE t(a); "
                      "VACUUM; PRAGMA page_size; CREATE TEMP TABLE u(a); PRAGMA temp.page_size",
                      file)),
        "4096\n65536\n65536\n");
    assert_string_equal(values(file, "PRAGMA page_size = 65536; VACUUM; PRAGMA page_size"),
                        "65536\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_rejects_open_database_as_output_or_input),
        SQL_TEST(test_rejects_journal_script_and_new_database_as_output),
        SQL_TEST(test_closes_output_that_becomes_database),
        SQL_TEST(test_rejects_imported_file_as_output),
        SQL_TEST(test_failure_preserves_existing_file),
        SQL_TEST(test_replacement_preserves_mode_and_symbolic_links),
        SQL_TEST(test_replacement_never_writes_to_the_old_file),
        SQL_TEST(test_kill_leaves_the_old_file_and_no_temporary_file),
        SQL_TEST(test_save_rejects_targets_that_are_not_files),
        SQL_TEST(test_rejection_preserves_database_locks),
        SQL_TEST(test_save_replaces_wal_database),
        SQL_TEST(test_save_terminates_with_concurrent_writer),
        SQL_TEST(test_vacuum_preserves_page_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
