"""The image's entry point: prepares the writable folder, TMPDIR, then serves. Arguments go to `streamlit run`."""

import fcntl
import os
import secrets
import signal
import sys
from pathlib import Path

import kernels


def prepare(folder: Path) -> None:
    """Replicas share the folder, and take turns. The first draws the cookie secret for all."""
    with open(folder / "cookie-secret", "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as secret:
        fcntl.flock(secret, fcntl.LOCK_EX)
        secret.seek(0)
        if not (value := secret.read()):
            secret.write(value := secrets.token_hex(32))
        os.environ.setdefault("STREAMLIT_SERVER_COOKIE_SECRET", value)
        if kernels.BAKED.is_dir():
            kernels.restore()


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # a container's first process ignores it by default
    folder = Path(os.environ["TMPDIR"])
    if not os.access(folder, os.W_OK):
        sys.exit(
            f"SGD Lab cannot write to {folder}: mount a volume or a tmpfs there that user {os.getuid()} may write."
        )
    prepare(folder)
    from streamlit.web import cli

    cli.main(["run", str(Path(__file__).parents[1] / "app.py"), *sys.argv[1:]], prog_name="streamlit")


if __name__ == "__main__":
    main()
