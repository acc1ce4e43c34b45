"""The file that `--methods` names. It is the only way for code to reach the dashboard or the command line."""

import linecache
import sys
import threading
import types
from pathlib import Path

from sgdlab.errors import InputError, Slip
from sgdlab.methods.registry import ALGORITHMS, OFFERED
from sgdlab.methods.users_code import error_text, failing_line, place
from sgdlab.settings import sweep
from sgdlab.settings.own import OwnMethod

_MODULE = "sgdlab_methods"
_LOCK = threading.Lock()


class MethodsFile:
    """While it has an error, the optimisers of its last good version stay on offer."""

    current: MethodsFile | None = None

    def __init__(self, path: str) -> None:
        self.path, self.error, self.version = Path(path).expanduser().resolve(), "", 0
        self._content: bytes | None = None
        self._built_in = dict(ALGORITHMS)
        self._read()  # a wrong path is refused at once
        sys.path.append(str(self.path.parent))  # for the modules that lie beside it
        self.refresh()
        MethodsFile.current = self

    def refresh(self) -> int:
        """Runs the file if it has changed, and returns a number that changes with it."""
        with _LOCK:
            before = self._content, self.error
            try:
                content = self._read()
            except InputError as error:
                self._content, self.error = None, str(error)
            else:
                if content != self._content:
                    self._content, self.error = content, self._run(content)
            self.version += before != (self._content, self.error)
            return self.version

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {self.path.name!r}: {error.strerror}. Check the path.") from None

    def _run(self, content: bytes) -> str:
        """What is wrong with it, if anything is."""
        file, module = str(self.path), types.ModuleType(_MODULE)
        module.__file__, sys.modules[_MODULE] = file, module
        # Messages quote the lines that are running, which are not those on disk once the file is edited.
        running = linecache.cache.get(file)
        linecache.cache[file] = (len(content), None, content.decode(errors="replace").splitlines(True), file)
        try:
            exec(compile(content, file, "exec"), vars(module))
            found = [value.algorithm for value in vars(module).values() if isinstance(value, OwnMethod)]
            if not found and self._built_in == ALGORITHMS:
                raise Slip(f"{self.path.name} has no optimiser: put @sgdlab.optimizer above each generator.")
        except (Exception, SystemExit) as error:
            message = str(error) if isinstance(error, Slip) else self._describe(error)
            linecache.cache[file] = running or linecache.cache[file]
            return message
        fresh = {algorithm.key: algorithm for algorithm in found}
        OFFERED.update(fresh)
        for gone in OFFERED.keys() - fresh.keys():
            del OFFERED[gone]
        sweep.offer({name: kind for algorithm in found for name, kind in algorithm.declared.items()})
        return ""

    def _describe(self, error: BaseException) -> str:
        if isinstance(error, SyntaxError) and error.filename:
            return f"There is an error at {place(error.filename, error.lineno)}: {error.msg}."
        line = failing_line(error, str(self.path))
        return f"There is an error {f'at {line}' if line else f'in {self.path.name}'}: {error_text(error)}."
