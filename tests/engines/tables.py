"""The tables of the tests: each is a list of (name, SQL type), and a list of rows."""
import csv
import datetime
import random

COLOURS = ["red", "red", "blue", "RED.", " blue ", "green", None, "7", "7.0"]
AWKWARD_LEVELS = ["it's", 'say "x"', "back\\slash\\", "a,b;c\td", "two\nlines", "${env:HOME}",
                  "'); DROP TABLE t; --", "é日本😀", "/* :name", "`@$%s"]
RARE_SPELLING = "É日本😀"

# Each lists spellings of one group; # stands for a number that makes several such groups.
GROUP_SPELLINGS = [["Émile#", "émile#", "E\u0301MILE#."], ["Straße#", "STRASSE#"],
                   ["Иван#", "ИВАН#"], ["Οδος#", "ΟΔΟΣ#", "οδοσ#"], ["ﬁn#", "Fin#"],
                   ["Ｓｈｏｐ#", "shop#", "\u00a0shop#"], ["ｶﾞｽ#", "ガス#"],
                   ["Vi\u1ec7t#", "vi\u00ea\u0323t#"], ["1#", "1#.0", "+1#"]]


def messy(booleans, zone):
    """Missing cells, weights, every kind of column, and a level that only late rows have."""
    draw = random.Random(1)
    columns = [("id", "bigint"), ("fold", "int"), ("shop", "text"), ("w", "double precision"),
               ("a", "double precision"), ("b", "decimal(9,3)"), ("c", "text"), ("seen", "date"),
               ("stamp", "timestamptz"), ("clock", "time"), ("flag", "boolean"),
               ("colour", "text"), ("size", "int"), ("rare", "double precision"),
               ("y", "double precision")]
    rows = []
    for i in range(1, 1201):
        a, b = draw.gauss(0, 1), round(draw.gauss(5, 2), 3)
        colour = "late" if i > 900 and i % 4 == 0 else draw.choice(COLOURS)
        moment = datetime.datetime(2020, 1, 1) + datetime.timedelta(seconds=draw.randrange(10**8))
        day = datetime.date(1965, 1, 1) + datetime.timedelta(days=draw.randrange(4000))
        y = 3 * a + b + 2 * (colour == "red") + day.year / 4 - 492 + draw.gauss(0, 1)
        rows.append([
            i, i % 5, draw.choice("sS") + str(i % 37), i % 7 / 2, a, b if i % 11 else None,
            str(draw.randrange(50)) if i % 6 else "n/a", day.isoformat() if i % 13 else None,
            f"{moment}{zone}", f"{draw.randrange(24):02}:{draw.randrange(60):02}:07",
            booleans[draw.randrange(2)], colour, draw.randrange(4),
            i if i > 600 and i % 5 == 2 else 0.1, y if i % 97 else None])
    return columns, rows


def offset():
    """A feature that varies by about 1 around 1e9."""
    draw = random.Random(2)
    columns = [("fold", "int")] + [(name, "double precision") for name in ("x", "z", "y")]
    pairs = [(draw.gauss(0, 1), draw.gauss(0, 1)) for _ in range(500)]
    return columns, [[i % 5, x + 1e9, z, x - z + draw.gauss(0, 1)]
                     for i, (x, z) in enumerate(pairs)]


def awkward():
    """Names and levels that need quoting, or that the query itself uses."""
    draw = random.Random(3)
    columns = [("fold", "text"), ("a \"b\" `c` 'd'", "double precision"), ("select", "text"),
               ("é; -- ${env:HOME} @.x", "double precision"), ("x0", "double precision"),
               ("c1", "double precision"), ("y", "double precision")]
    rows = []
    for i in range(300):
        level, numbers = draw.randrange(len(AWKWARD_LEVELS)), [draw.gauss(0, 1) for _ in range(4)]
        rows.append([AWKWARD_LEVELS[i % 4], numbers[0], AWKWARD_LEVELS[level] if i % 99
                     else RARE_SPELLING, *numbers[1:], sum(numbers) + level + draw.gauss(0, 1)])
    return columns, rows


def wide():
    """A hundred numbers, whose sums are more than one SELECT may have, and 2,000 levels."""
    draw = random.Random(4)
    columns = [("fold", "int"), ("kind", "text")] + [
        (name, "double precision") for name in [*(f"x{j}" for j in range(100)), "y"]]
    rows = [[i % 2, f"k{i // 2}"] + [draw.gauss(0, 1) for _ in range(100)] for i in range(4000)]
    return columns, [row + [row[2] + i // 2 % 3 + draw.random()] for i, row in enumerate(rows)]


def typed(engine):
    """A column of each numeric type and collation of `engine`, and values whose squares underflow.

    Rows after the 100th have the fractions that lie halfway between those of the first 100, and so
    next to the thresholds of trees fitted on those.
    """
    draw = random.Random(6)
    levels = ["voilà", "voila", "VOILA", "na", None]
    collated = [f"{engine.text_type} COLLATE {name}" for name in engine.collations]
    feature_types = [*engine.integer_types, *engine.fraction_types, *collated]
    columns = [("id", "bigint"), ("fold", collated[-1]), ("w", "double precision"),
               ("tiny", "double precision"), ("tiny_text", "text"),
               *((f"x{j}", kind) for j, kind in enumerate(feature_types)),
               ("y", "double precision")]
    rows = []
    for i in range(400):
        integers = [draw.randint(1, 9) for _ in engine.integer_types]
        tenths = [2 * draw.randrange(4) + (i >= 100 and i % 2) for _ in engine.fraction_types]
        codes = [draw.randrange(len(levels)) for _ in engine.collations]
        tiny = [1e-180, -3e-310, 0.0, 1.0, -1.0][draw.randrange(5)]
        rows.append([i, levels[i % 3], 2e-100 if i % 17 == 0 else 1.0, tiny,
                     draw.choice(["1e-180", "2"]),
                     *integers, *((10000 + tenth) / 10 for tenth in tenths),
                     *(levels[code] for code in codes),
                     sum(integers) / 3 + sum(tenths) + 3 * sum(codes) + tiny + draw.gauss(0, 1)])
    return columns, rows


def list_groups(codec):
    """Returns a list of spellings for each group, without those that `codec` cannot encode."""
    groups = [[spelling.replace("#", str(number)) for spelling in spellings
               if spelling.encode(codec, "ignore").decode(codec) == spelling]
              for spellings in GROUP_SPELLINGS for number in range(8)]
    return [spellings for spellings in groups if spellings]


def groups(codec):
    """The column `code` identifies the group, however the column `name` spells it."""
    draw = random.Random(7)
    columns = [("name", "text"), ("code", "text"), ("y", "double precision")]
    return columns, [[spelling, f"g{number}", draw.gauss(0, 1)]
                     for number, spellings in enumerate(list_groups(codec))
                     for spelling in spellings]


def texts(zone):
    """Dates, words, lists, rare levels and quantities. `zone` ends each timestamp."""
    draw = random.Random(8)
    columns = [("id", "bigint"), ("fold", "int"), ("at", "timestamp" + ("tz" if zone else "")),
               ("day", "date"), ("clock", "text"), ("title", "text"), ("tags", "text"),
               ("town", "text"), ("amount", "text"), ("y", "double precision")]
    words = ["Lamp", "LAMPS", "k", "\u212a", "café", "CAFÉ", "12", "1e5", "NA", "na", "it's"]
    items = ["red", "Dark Red", "a*b (c)?", "[x]^$", "${y}", "12", "1.5", "NA", "b\\c"]
    amounts = ["tbd", "{}+", "<= {}", "{} - 70.5", "{}.5k", "{} - Poor", "{}*", *["{}"] * 9]
    rows = []
    for i in range(600):
        at = datetime.datetime(1998, 6, 1) + datetime.timedelta(hours=draw.randrange(27000))
        title = draw.choice([" ", "-", ", ", "_[", "\t"]).join(draw.sample(words, i % 4))
        tags = draw.choice([";", "; ", " ; "]).join(draw.sample(items, draw.randrange(4)))
        rows.append([i, i % 3, f"{at}{zone}" if i % 40 else None,
                     str(datetime.date(1899, 1, 1) + datetime.timedelta(i * 67)),
                     f"{draw.randrange(24):02}:00", title or None, tags or None,
                     f"t{int(draw.expovariate(0.1))}", amounts[i % 16].format(i % 59),
                     at.hour / 8 + at.weekday() + len(title) / 3 + len(tags) / 4 + draw.random()])
    return columns, rows


def sales():
    """The manual's table. The price is 2 x + 5 for red, and noise with an SD of 1."""
    draw = random.Random(5)
    columns = [("id", "bigint"), ("x", "double precision"), ("colour", "text"),
               ("price", "double precision")]
    rows = [[i, draw.gauss(0, 3), draw.choice(["red", "green", "blue"])] for i in range(6000)]
    return columns, [[i, x, colour, 2 * x + 5 * (colour == "red") + draw.gauss(0, 1)]
                     for i, x, colour in rows]


def ames(path):
    """The public file, with a fold column, and its price as y."""
    with open(path, newline="") as file:
        names, *rows = csv.reader(file)
    kinds = ["bigint" if all(cell.isdigit() or not cell for cell in cells) else "text"
             for cells in zip(*rows)]
    names = ["y" if name == "price" else name for name in names]
    return ([("fold", "int"), *zip(names, kinds)],
            [[i % 5] + [cell or None for cell in row] for i, row in enumerate(rows)])
