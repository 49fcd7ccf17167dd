"""Builds the README's example outside the checkout, by each way to get Weft, and configures without dependencies.

usage: check_packages.py SOURCE_DIR BUILD_DIR [unittest's arguments]
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE, BUILD = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
VERSION = json.loads((BUILD / "meson-info/intro-projectinfo.json").read_text())["version"]
EXAMPLE = SOURCE / "docs/examples/readme.cpp"
PRINTED = "[[0.  3.5]\n [2.  3.5]\n [5.  3.5]]\n"
COMPILER = shlex.split(os.environ.get("CXX", "c++"))
WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror".split()
RELEASES = ["5a5af00"]
SKIPPED = 77  # to Meson
QUICK_STATIC = ["-Dbuildtype=plain", "-Ddefault_library=static"]
# For each optional part, a call whose result is 2. Before MPI is initialised, the error is one of Weft's, which shows
# that both libraries are linked.
PART_CALLS = {
    "linalg": "svdvals(2 * eye(1))",
    "fft": "real(fft(2 * eye(1)))",
    "mpi": "[] { try { return all_reduce(MPI_COMM_WORLD, 0, Combine::sum); }"
           " catch (const ValueError&) { return Tensor<int>(2); } }()",
}
PARTS = [part for part in PART_CALLS if any(BUILD.glob(f"libweft-{part}.*"))]


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, text=True, capture_output=True)
    if done.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def part_program(part):
    return (f"#include <weft/{part}.hpp>\nusing namespace weft;\n"
            f"int main() {{ return item({PART_CALLS[part]}) == 2 ? 0 : 1; }}\n")


class PackageTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="weft-package-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def user_project(self, name):
        project = shutil.copytree(SOURCE / "test/packages" / name, self.folder / name)
        shutil.copy(EXAMPLE, project / "main.cpp")
        return project

    def check_example(self, program, **variables):
        self.assertEqual(run(program, **variables)[-len(PRINTED):], PRINTED)

    def check_installation(self, build):
        """Returns the folder of the installed library."""
        staged = self.folder / "staged"
        run("meson", "install", "-C", build, "--no-rebuild", "--destdir", staged)
        libraries = next(staged.rglob("weft.pc")).parents[1]

        search = f"{libraries}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", "weft", PKG_CONFIG_PATH=search))
        run(*COMPILER, "-std=c++20", *WARNINGS, shutil.copy(EXAMPLE, self.folder), *flags, "-o", self.folder / "app")
        self.check_example(self.folder / "app", LD_LIBRARY_PATH=str(libraries))

        project = self.user_project("cmake_user")
        prefix = next(staged.rglob("include/weft")).parents[1]
        run("cmake", "-G", "Ninja", "-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", project / "build")
        self.check_example(project / "build/app")
        return libraries


class Installed(PackageTest):
    def check_optional_parts(self, libraries):
        """A program of each part builds both ways, and links no other part."""
        search = f"{libraries}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
        prefix = next(self.folder.rglob("include/weft")).parents[1]
        self.assertNotRegex(run("ldd", self.folder / "app", LD_LIBRARY_PATH=str(libraries)), "fftw|lapack|libmpi")
        for part in PARTS:
            project = self.folder / part
            project.mkdir()
            (project / "main.cpp").write_text(part_program(part))
            flags = shlex.split(run("pkg-config", "--cflags", "--libs", f"weft-{part}", PKG_CONFIG_PATH=search))
            run(*COMPILER, "-std=c++20", *WARNINGS, "main.cpp", *flags, "-o", "app", cwd=project)
            run(project / "app", LD_LIBRARY_PATH=str(libraries))
            other = "lapack" if part == "fft" else "fftw"
            self.assertNotIn(other, run("ldd", project / "app", LD_LIBRARY_PATH=str(libraries)))
            (project / "CMakeLists.txt").write_text(
                f"cmake_minimum_required(VERSION 3.20)\nproject(app CXX)\nfind_package(weft REQUIRED {part})\n"
                f"add_executable(app main.cpp)\ntarget_link_libraries(app PRIVATE weft::{part})\n")
            run("cmake", "-G", "Ninja", "-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
            run("cmake", "--build", project / "build")
            run(project / "build/app")

    def test_this_build_by_pkg_config_and_cmake(self):
        libraries = self.check_installation(BUILD)
        major, minor, patch = VERSION.split(".")
        self.assertEqual((libraries / "libweft.so").exists(), (libraries / f"libweft.so.{major}.{minor}").exists())
        self.check_optional_parts(libraries)
        header = next(self.folder.rglob("weft/version.hpp")).read_text()
        for part, number in ("MAJOR", major), ("MINOR", minor), ("PATCH", patch):
            self.assertIn(f"#define WEFT_VERSION_{part} {number}\n", header)

    def test_cmake_stops_for_a_missing_dependency_only_if_weft_is_required(self):
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", self.folder / "staged")
        prefix = next(self.folder.rglob("include/weft")).parents[1]

        def configure(mode):
            (self.folder / "CMakeLists.txt").write_text(
                f"cmake_minimum_required(VERSION 3.20)\nproject(app CXX)\nfind_package(weft {mode})\n"
                'if(weft_DIR AND NOT weft_FOUND AND NOT TARGET weft::weft)\nmessage(STATUS "no weft")\nendif()\n')
            return run("cmake", "-G", "Ninja", "-S", self.folder, "-B", self.folder / mode,
                       f"-DCMAKE_PREFIX_PATH={prefix}", PKG_CONFIG_LIBDIR=str(self.folder), PKG_CONFIG_PATH="")

        self.assertIn("-- no weft", configure("QUIET"))
        self.assertRaisesRegex(AssertionError, "libzip.pc", configure, "REQUIRED")


class Configured(PackageTest):
    def configure(self, *options, **variables):
        """Returns the names of the tests."""
        build = Path(tempfile.mkdtemp(dir=self.folder))
        run("meson", "setup", build, SOURCE, *options, **variables)
        return [test["name"] for test in json.loads((build / "meson-info/intro-tests.json").read_text())]

    def check_tests_are_optional(self, missing, **variables):
        self.assertNotIn("io", self.configure(**variables))
        self.assertRaisesRegex(AssertionError, f"ERROR.*{missing}", self.configure, "-Drequire_tests=true", **variables)

    def test_without_catch2(self):
        path = run("pkg-config", "--variable=pc_path", "pkg-config").strip()
        for folder in reversed(f"{os.environ.get('PKG_CONFIG_PATH', '')}:{path}".split(":")):
            for file in Path(folder).glob("*.pc"):
                if file.exists() and not file.name.startswith("catch2"):
                    text = file.read_text(errors="replace").replace("${pcfiledir}", folder)
                    (self.folder / file.name).write_text(text)
        # Meson asks CMake for what pkg-config lacks.
        self.check_tests_are_optional("catch2", PKG_CONFIG_LIBDIR=str(self.folder), PKG_CONFIG_PATH="", CMAKE="false")

    def test_without_numpy(self):
        (self.folder / "numpy.py").write_text("raise ImportError\n")
        search = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")]))
        self.check_tests_are_optional("numpy", PYTHONPATH=search)

    def test_an_old_boost_is_refused(self):
        (self.folder / "boost").mkdir()
        (self.folder / "boost/version.hpp").write_text("#define BOOST_VERSION 107100\n")
        (self.folder / "boost/hana.hpp").touch()
        self.assertRaisesRegex(AssertionError, "needs Boost 1.74 or later, and found 1.71", self.configure,
                               CXXFLAGS=f"-I{self.folder}")


class FromSource(PackageTest):
    def repository(self):
        """The working tree as a git repository, so that uncommitted changes are tested too."""
        unwanted = lambda folder, names: [n for n in names if n.startswith(("build", ".git")) and Path(folder) == SOURCE]
        repository = shutil.copytree(SOURCE, self.folder / "weft", ignore=unwanted)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for arguments in ["init"], ["add", "."], ["commit", "-m", "Weft"]:
            run(*git, *arguments, cwd=repository)
        return repository

    def test_a_subproject_and_then_the_release_archive(self):
        repository = self.repository()
        project = self.user_project("meson_user")
        subprojects = project / "subprojects"
        subprojects.mkdir()
        names = ", ".join(["weft", *(f"weft-{part}" for part in PARTS)])
        (subprojects / "weft.wrap").write_text(
            f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = head\n\n[provide]\ndependency_names = {names}\n")
        with open(project / "meson.build", "a") as targets:
            for part in PARTS:
                (project / f"{part}.cpp").write_text(part_program(part))
                targets.write(f"executable('{part}', '{part}.cpp', dependencies: dependency('weft-{part}'))\n")
        # Only the top project decides whether the .pc files still work after they are moved.
        configured = run("meson", "setup", "build", "--force-fallback-for=weft", "-Dpkgconfig.relocatable=true",
                         *QUICK_STATIC, cwd=project)
        self.assertNotIn("catch2", configured.lower())
        self.assertEqual(json.loads((project / "build/meson-info/intro-tests.json").read_text()), [])
        run("meson", "compile", "-C", project / "build")
        self.check_example(project / "build/app")
        for part in PARTS:
            run(project / "build" / part)
        self.assertTrue((self.check_installation(project / "build") / "libweft.a").exists())

        run("meson", "setup", "build", "-Dtests=false", cwd=repository)
        run("meson", "dist", "-C", repository / "build", "--no-tests", "--formats=gztar")
        shutil.unpack_archive(repository / f"build/meson-dist/weft-{VERSION}.tar.gz", self.folder)
        # The very files that were just built need no second compilation.
        release = self.folder / f"weft-{VERSION}"
        run("diff", "--recursive", "--exclude=.git", "--exclude=.meson-subproject-wrap-hash.txt", subprojects / "weft",
            release)
        run("meson", "setup", self.folder / "release", release, "-Dtests=false", "-Dauto_features=disabled")


class Released(PackageTest):
    """What was written or saved with an earlier release works with the installed one."""

    def test_programs_and_files(self):
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", self.folder / "staged")
        libraries = next(self.folder.rglob("weft.pc")).parents[1]
        os.environ["LD_LIBRARY_PATH"] = f"{libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        self.flags = shlex.split(run("pkg-config", "--cflags", "--libs", "weft",
                                     PKG_CONFIG_PATH=f"{libraries}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"))
        for commit in RELEASES:
            old = self.folder / commit
            run("git", "archive", "-o", f"{old}.tar", commit, cwd=SOURCE)
            shutil.unpack_archive(f"{old}.tar", old)
            self.check_examples(old / "docs/examples")
            self.check_manual(old / "test")
            self.check_files(old)

    def build(self, source, *more):
        program = self.folder / source.stem
        run(*COMPILER, "-std=c++20", source, *more, *self.flags, "-o", program)
        return program

    def check_examples(self, examples):
        for source in sorted(examples.glob("*.cpp")):
            program = self.build(source)
            if source.with_suffix(".py").exists():
                run(sys.executable, examples / "check.py", program)
            else:
                run(program, examples / "digits")

    def check_manual(self, tests):
        # Its own scalar function is made of `weft::detail`, as are the helpers of its tests.
        manual = tests / "docs/manual_test.cpp"
        text = re.sub(r"namespace detail \{.*?\(x\)\);\n}\n", "", manual.read_text(), flags=re.DOTALL)
        manual.write_text(re.sub(r".*CHECK.*softsign.*\n", "", text))
        helpers = [BUILD / f"test/libweft_test_{name}.a" for name in ("support", "main")]
        catch2 = shlex.split(run("pkg-config", "--cflags", "--libs", "catch2", "tbb"))
        run(self.build(manual, tests / "io/manual_test.cpp", tests / "io/scratch.cpp", f"-I{SOURCE}/test",
                       f"-DWEFT_TEST_PYTHON={json.dumps(sys.executable)}", *helpers, *catch2))

    def check_files(self, old):
        # Saving a tensor evaluates nothing, so the rest of that release need not be built.
        source, saver = SOURCE / "test/packages/saved_files.cpp", self.folder / "saver"
        parts = [*old.glob("src/io/*.cpp"), *(old / f"src/core/{name}.cpp" for name in ("axes", "memory", "messages"))]
        run(*COMPILER, "-std=c++20", "-DSAVES", f"-I{old}/include", f"-I{old}/src", source, *parts, "-o", saver,
            "-no-pie", "-Wl,--unresolved-symbols=ignore-in-object-files",
            *shlex.split(run("pkg-config", "--cflags", "--libs", "libzip")))
        run(saver, old)
        run(self.build(source), old)


if "Released" in sys.argv and not all(
        shutil.which("git") and subprocess.run(["git", "cat-file", "-e", commit], cwd=SOURCE).returncode == 0
        for commit in RELEASES):
    print("There is no history to take the earlier releases from")
    sys.exit(SKIPPED)
unittest.main()
