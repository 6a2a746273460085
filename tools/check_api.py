"""check_api.py BUILD lists the public declarations that tests/api does not use, and fails if there are any.

clang-query finds both sets. A declaration is known by its place in a header, so each overload counts by itself. A
class template counts through its members. BUILD must have been configured with CUDA and MPI.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Classes in gable::detail whose public members reach users, through inheritance or an alias.
BASES = "Array Elements ViewBase OwnerBase Factorization StructuredView ShortFloat Range Iterator"
IN_BASE = "cxxRecordDecl(hasAnyName({}))".format(",".join(f'"{name}"' for name in BASES.split()))
IN_DETAIL = 'hasAncestor(namespaceDecl(hasName("detail")))'

DECLARED = f"""namedDecl(
    isExpansionInFileMatching("include/gable/"),
    anyOf(functionDecl(unless(anyOf(isDeleted(), isDefaulted(), cxxDestructorDecl()))), fieldDecl(), enumConstantDecl(),
          varDecl(hasGlobalStorage()), typedefNameDecl(), enumDecl(),
          cxxRecordDecl(isDefinition(), unless(hasParent(classTemplateDecl())))),
    hasAncestor(namespaceDecl(hasName("::gable"))),
    anyOf(unless({IN_DETAIL}), hasAncestor({IN_BASE})),
    unless(anyOf(isImplicit(), isPrivate(), isProtected(), hasAncestor(functionDecl())))).bind("declared")"""

IN_TESTS = 'isExpansionInFileMatching("tests/api/")'
USED = 'decl(isExpansionInFileMatching("include/gable/")).bind("used")'
USED_BY_CODE = f"""expr({IN_TESTS}, eachOf(
    declRefExpr(to({USED})), memberExpr(member({USED})), cxxConstructExpr(hasDeclaration({USED})),
    hasType(hasUnqualifiedDesugaredType(tagType(hasDeclaration({USED}))))))"""
USED_AS_TYPE = f"""typeLoc({IN_TESTS}, eachOf(
    loc(typedefType(hasDeclaration({USED}))), loc(tagType(hasDeclaration({USED}))),
    loc(usingType(hasUnderlyingType(typedefType(hasDeclaration({USED}))))),
    loc(templateSpecializationType(hasDeclaration(typeAliasTemplateDecl(has({USED})))))))"""

# What docs/compatibility.md leaves out: constructors from the untyped layer, and accessors of it. Then what no caller
# can name: a definition apart from its declaration, and members that only inherited or implicit ones call.
PLUMBING = re.compile(
    r"friend .*\b(\w+_of|held_term|local_value|has_storage)\(|explicit \w+\((const )?(detail::|Storage|Factors|Described)"
    r"|Position\(detail::|(Iterator|Range)\(pointer|detail::Packing packing|detail::Term term;|detail::SharedOperator state;"
    r"|inline Device::|^ *OwnerBase(\(|& operator=)"
)

# A match's place, its line, and its place in each macro that it came through.
MATCH = re.compile(r'(\S+): note: "(\w+)" binds here\n *\d+ \|(.*)\n((?:(?!Match #|.*binds here).*\n)*)')
IN_MACRO = re.compile(r"(\S+): note: expanded from macro.*\n *\d+ \|(.*)")


def query(build: Path) -> str:
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if entry["file"].endswith("tests/api/toolkit.cu"))
    options = shlex.split(entry["command"].split(" -o ")[0])[1:]
    files = sorted(file for file in (ROOT / "tests/api").iterdir() if file.suffix in (".cpp", ".cu"))
    commands = ["set bind-root false", "set traversal IgnoreUnlessSpelledInSource", f"match {DECLARED}"]
    commands += ["set traversal AsIs", f"match {USED_BY_CODE}", f"match {USED_AS_TYPE}"]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        print(*(f'#include "{file}"' for file in files), sep="\n", file=unit, flush=True)
        arguments = [word for command in commands for word in ("-c", " ".join(command.split()))]
        run = ["clang-query-19", *arguments, unit.name, "--", *options, "-w"]
        return subprocess.run(run, stdout=subprocess.PIPE, text=True, check=True).stdout


def main(build: Path) -> int:
    found: dict[str, dict[tuple[str, ...], str]] = {"declared": {}, "used": {}}
    for place, kind, line, rest in MATCH.findall(query(build)):
        places, lines = zip((place, line), *IN_MACRO.findall(rest), strict=True)
        if not PLUMBING.search(lines[-1]):
            found[kind][places] = line.strip()
    declared = found["declared"]
    unused = [key for key in declared if key not in found["used"]]
    for key in unused:
        print(*key, declared[key])
    print(f"tests/api uses {len(declared) - len(unused)} of {len(declared)} public declarations")
    return 0 if declared and not unused else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
