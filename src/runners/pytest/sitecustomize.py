"""Python imports this at its start. If a script has started pytest, it hands that start over to firstfail."""

import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))
# These give their commands an environment of their own.
SESSION_RUNNERS = ("tox", "nox", "hatch")


def program_and_arguments() -> "tuple[str, list[str]]":
    """The script or the module that Python was asked to run. Python 3.9 does not tell a module's name."""
    words = getattr(sys, "orig_argv", [])
    if not words or sys.argv[0] in ("", "-", "-c"):
        return "", []
    program = words[-len(sys.argv)]
    return program.removeprefix("-m") if sys.argv[0] == "-m" else os.path.basename(program), sys.argv[1:]


def starts_pytest(program: str, arguments: "list[str]") -> bool:
    if program == "coverage" and arguments[:1] == ["run"] and "-m" in arguments:
        return arguments[arguments.index("-m") + 1 :][:1] == ["pytest"]
    return program in ("pytest", "py.test")


def pass_folder_on(event: str, arguments: "tuple[object, ...]") -> None:
    variables = arguments[3] if event == "subprocess.Popen" else None
    if isinstance(variables, dict):
        others = [path for path in variables.get("PYTHONPATH", "").split(os.pathsep) if path not in ("", FOLDER)]
        variables["PYTHONPATH"] = os.pathsep.join([FOLDER, *others])


def import_hidden_module() -> None:
    """The project or the system may have a module of this name too."""
    sys.path[:] = [path for path in sys.path if path != FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as problem:
        if problem.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


def main() -> None:
    program, arguments = program_and_arguments()
    if starts_pytest(program, arguments):
        relay = os.path.join(os.path.dirname(FOLDER), "relay")
        os.execv(relay, [relay, sys.executable, *sys.orig_argv[1:]])
    if program in SESSION_RUNNERS:
        sys.addaudithook(pass_folder_on)
    import_hidden_module()


main()
