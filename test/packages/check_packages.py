"""Builds the README's example outside the checkout, by each way to get Weft.

usage: check_packages.py SOURCE_DIR BUILD_DIR [unittest's arguments]
"""

import json
import os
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
QUICK_STATIC = ["-Dbuildtype=plain", "-Ddefault_library=static"]


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, text=True, capture_output=True)
    if done.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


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
    def test_this_build_by_pkg_config_and_cmake(self):
        libraries = self.check_installation(BUILD)
        major, minor, patch = VERSION.split(".")
        self.assertEqual((libraries / "libweft.so").exists(), (libraries / f"libweft.so.{major}.{minor}").exists())
        header = next(self.folder.rglob("weft/version.hpp")).read_text()
        for part, number in ("MAJOR", major), ("MINOR", minor), ("PATCH", patch):
            self.assertIn(f"#define WEFT_VERSION_{part} {number}\n", header)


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
        (subprojects / "weft.wrap").write_text(
            f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = head\n\n[provide]\ndependency_names = weft\n")
        configured = run("meson", "setup", "build", "--force-fallback-for=weft", *QUICK_STATIC, cwd=project)
        self.assertNotIn("catch2", configured.lower())
        self.assertEqual(json.loads((project / "build/meson-info/intro-tests.json").read_text()), [])
        run("meson", "compile", "-C", project / "build")
        self.check_example(project / "build/app")

        run("meson", "setup", "build", "-Dtests=false", cwd=repository)
        run("meson", "dist", "-C", repository / "build", "--no-tests", "--formats=gztar")
        shutil.unpack_archive(repository / f"build/meson-dist/weft-{VERSION}.tar.gz", self.folder)
        # Under the same relative paths as before, ccache spares a second compilation.
        shutil.rmtree(subprojects / "weft")
        (self.folder / f"weft-{VERSION}").rename(subprojects / "weft")
        run("meson", "setup", "release", subprojects / "weft", "-Dtests=false", "-Dexamples=false", *QUICK_STATIC,
            cwd=project)
        run("meson", "compile", "-C", project / "release")
        self.assertTrue((self.check_installation(project / "release") / "libweft.a").exists())


unittest.main()
