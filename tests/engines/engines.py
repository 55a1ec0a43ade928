"""Starts the real engines, and runs scripts through the clients that a user would.

Each engine is a context manager whose files are in `directory`. Servers listen on a Unix socket
or on loopback, and are stopped on the way out. KFOLD_ENGINES is the conda environment that has
DuckDB, Spark and the newest sqlite3.
"""
import glob
import os
import pathlib
import shutil
import socket
import subprocess
import time

ENVIRONMENT = pathlib.Path(os.environ["KFOLD_ENGINES"])
MARK = "kfold_result_starts"
DIGIT_LABELS = ", ".join(f"'{digit}'" for digit in "987654321")  # out of numeric order


def run(*command, stdout=subprocess.PIPE, **options):
    """What a command prints. If it fails, the error has the end of its standard error."""
    done = subprocess.run([str(part) for part in command], stdout=stdout, stderr=subprocess.PIPE,
                          text=True, **options)
    if done.returncode != 0:
        errors = [line[:500] for line in done.stderr.splitlines() if not line.startswith("\tat ")]
        raise RuntimeError(f"{command[0]} failed:\n" + "\n".join(errors[-20:]))
    return done.stdout


class Engine:
    quote = '"'
    separator = ","
    booleans = ("false", "true")  # as its client exports them
    zone = "+02:00"  # of a timestamp, unless its client exports none
    types = {}  # where they differ from the standard's
    text_type = "text"
    codec = "utf-8"  # Python's name for the database's encoding
    integer_types = []  # every type that can hold the integers 1 to 9
    fraction_types = []  # every type that can hold 1000.1
    collations = []  # those under which distinct levels compare equal
    definitions = []  # statements that create any of these

    def __init__(self, directory):
        self.directory = pathlib.Path(directory)
        # The user's own settings must not lead a client to another server.
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("PG", "SPARK_", "HIVE_", "HADOOP_"))}
        self.environment["PATH"] += f":{ENVIRONMENT}/bin"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass

    def quoted(self, name):
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def table(self, name):
        return self.quoted(name)

    def columns(self, columns):
        return ", ".join(f"{self.quoted(name)} {self.types.get(kind, kind)}"
                         for name, kind in columns)

    def store(self, table, columns, path):
        """As load, but for later sessions too."""
        return self.load(table, columns, path)

    def results(self, set_up, queries):
        """Runs the statements in `set_up`, and gives each query's output with its header."""
        statements = [*self.definitions, *set_up]
        for query in queries:
            statements += [f"SELECT 0 AS {MARK}", query]
        script = self.directory / "script.sql"
        script.write_text("".join(f"{statement};\n" for statement in statements))
        return self.run_script(script).split(f"{MARK}\n0\n")[1:]


class DuckDB(Engine):
    name = "duckdb"
    integer_types = ["tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint",
                     "uinteger", "ubigint", "uhugeint", "bignum", f"enum({DIGIT_LABELS})"]
    fraction_types = ["float", "double", "decimal(5,1)", "decimal(18,3)", "decimal(38,20)", "text"]
    collations = ["nocase", "noaccent", "nocase.noaccent"]

    def load(self, table, columns, path):
        return [f"CREATE TABLE {self.quoted(table)} ({self.columns(columns)})",
                f"COPY {self.quoted(table)} FROM '{path}' (HEADER, AUTO_DETECT false, ESCAPE '\"')"]

    def run_script(self, script):
        return run(ENVIRONMENT / "bin/duckdb", "-csv", "-bail", "-cmd",
                   "SET TimeZone = 'Asia/Tokyo'", "-f", script, self.directory / "shop.duckdb")


class DuckDBDefaultCollation(DuckDB):
    definitions = ["SET default_collation = 'nocase.noaccent'"]


class Postgres(Engine):
    name = "postgres"
    booleans = ("f", "t")
    encoding = "UTF8"
    integer_types = ["smallint", "integer", "bigint", "oid", "digit"]
    fraction_types = ["real", "double precision", "numeric", "numeric(30,20)", "measure", "text"]
    collations = ["insensitive"]
    type_definitions = [f"CREATE TYPE digit AS ENUM ({DIGIT_LABELS})",
                        "CREATE DOMAIN measure AS real"]
    definitions = [*type_definitions, "CREATE COLLATION insensitive "
                   "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"]

    def __enter__(self):
        self.programs = pathlib.Path(sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1])
        self.data = self.directory / "postgres"
        self.data.mkdir()
        self.owner = {"cwd": self.data}
        if os.geteuid() == 0:  # the server refuses to run as root
            self.directory.chmod(0o711)
            shutil.chown(self.data, "postgres")
            self.owner["user"] = "postgres"
        run(self.programs / "initdb", "-D", self.data, "-U", "kfold", "-E", self.encoding,
            "--no-locale", "--no-sync", **self.owner)
        run(self.programs / "pg_ctl", "start", "-D", self.data, "-l", self.data / "log", "-o",
            f"-c listen_addresses= -k {self.data} -c fsync=off -c timezone=Asia/Tokyo",
            **self.owner)
        self.environment.update(PGHOST=str(self.data), PGUSER="kfold", PGDATABASE="postgres",
                                PSQLRC=os.devnull)
        return self

    def __exit__(self, *exception):
        run(self.programs / "pg_ctl", "stop", "-D", self.data, "-m", "immediate", **self.owner)

    def load(self, table, columns, path):
        return [f"CREATE TABLE {self.quoted(table)} ({self.columns(columns)})",
                f"\\copy {self.quoted(table)} FROM '{path}' CSV HEADER"]

    def run_script(self, script):
        return run("psql", "-q", "--csv", "-v", "ON_ERROR_STOP=1", "-f", script,
                   env={**self.environment, "PGOPTIONS": "-c jit=off", "PGCLIENTENCODING": "UTF8"})


class PostgresSqlAscii(Postgres):
    """It stores the client's UTF-8 bytes, and treats each as a character."""
    encoding = "SQL_ASCII"
    collations = ['"POSIX"']
    definitions = Postgres.type_definitions


class PostgresEucJp(PostgresSqlAscii):
    encoding, codec = "EUC_JP", "euc_jp"


class PostgresLatin1(PostgresSqlAscii):
    encoding, codec = "LATIN1", "latin_1"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Spark(Engine):
    """A master and two workers, each with one core."""
    name = "spark"
    quote = "`"
    separator = "\t"
    zone = ""
    types = {"text": "string", "time": "string", "double precision": "double",
             "timestamptz": "timestamp"}
    text_type = "string"
    integer_types = ["tinyint", "smallint", "int", "bigint"]
    fraction_types = ["float", "double", "decimal(5,1)", "decimal(38,20)", "string"]
    collations = ["UTF8_LCASE", "UNICODE_CI_AI"]
    WORKERS = 2
    QUICK_START = "-XX:TieredStopAtLevel=1"  # Java's optimising compiler slows a short run
    settings = {"spark.sql.session.timeZone": "Asia/Tokyo",
                "spark.driver.extraJavaOptions": QUICK_START,
                "spark.executor.extraJavaOptions": QUICK_START}

    def __enter__(self):
        self.home = next(ENVIRONMENT.glob("lib/python*/site-packages/pyspark"))
        self.environment.update(
            SPARK_HOME=str(self.home), SPARK_CONF_DIR=str(self.directory), LC_ALL="C.UTF-8",
            SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1",
            SPARK_LOCAL_DIRS=str(self.directory), PYSPARK_PYTHON=str(ENVIRONMENT / "bin/python"),
            SPARK_DAEMON_JAVA_OPTS=f"-Dspark.master.rest.enabled=false {self.QUICK_START}")
        port = free_port()
        self.url = f"spark://127.0.0.1:{port}"
        settings = {"spark.master": self.url, "spark.ui.enabled": "false", **self.settings}
        (self.directory / "spark-defaults.conf").write_text(
            "".join(f"{name} {value}\n" for name, value in settings.items()))
        self.processes = []
        try:
            self.start("master.Master", "--port", port)
            self.wait_for("I have been elected leader", 1)
            for worker in range(self.WORKERS):
                self.start("worker.Worker", "--cores", 1, "--memory", "2g", "--work-dir",
                           self.directory / f"worker{worker}", self.url)
            self.wait_for("Registering worker", self.WORKERS)
        except BaseException:
            self.__exit__()
            raise
        return self

    def start(self, program, *arguments):
        command = [self.home / "bin/spark-class", f"org.apache.spark.deploy.{program}", "--host",
                   "127.0.0.1", "--webui-port", free_port(), *arguments]
        with open(self.directory / "spark.log", "a") as log:
            self.processes.append(subprocess.Popen([str(part) for part in command], stdout=log,
                                                   stderr=log, env=self.environment))

    def wait_for(self, message, times):
        deadline = time.monotonic() + 90
        while (log := (self.directory / "spark.log").read_text()).count(message) < times:
            if time.monotonic() > deadline or any(p.poll() is not None for p in self.processes):
                raise RuntimeError("Spark did not start:\n" + log[-2000:])
            time.sleep(0.2)

    def __exit__(self, *exception):
        for process in reversed(self.processes):
            process.terminate()
        for process in self.processes:
            process.wait()

    def table(self, name):
        """spark-sql heeds a quote between backticks, so the name goes in a string."""
        return f"IDENTIFIER('{self.quoted(name)}')"

    def load(self, table, columns, path):
        """For the same reason, awkward columns are named by the file's header."""
        is_plain = table.isidentifier()
        schema = f"({self.columns(columns)})" if is_plain else ""
        return [f"CREATE TEMPORARY VIEW {path.stem} {schema} USING csv OPTIONS (path '{path}', "
                f"header true, inferSchema {not is_plain}, multiLine true, escape '\"')",
                f"CREATE TEMPORARY VIEW {self.table(table)} AS SELECT * FROM {path.stem}"]

    def store(self, table, columns, path):
        return [f"CREATE TABLE {table} ({self.columns(columns)}) USING csv "
                f"OPTIONS (path '{path}', header true)"]

    def submit(self, program, *arguments, **options):
        return run(self.home / "bin" / program, *arguments, env=self.environment,
                   cwd=self.directory, **options)

    def run_script(self, script):
        return self.submit("spark-sql", "--conf", "spark.sql.cli.print.header=true", "-S", "-f",
                           script)
