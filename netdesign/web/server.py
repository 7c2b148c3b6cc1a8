"""Serve the app to this computer alone."""

import errno
import socket
import threading
import webbrowser
from pathlib import Path
from urllib.parse import quote

import platformdirs
import waitress

from netdesign.results.drawing import checked_tiles
from netdesign.web.application import application
from netdesign.web.dropping.opening import open_named
from networks.errors import InputError

ADDRESS = "127.0.0.1"
_PORTS = range(8501, 8601)
_THREADS = 12  # an open page keeps one waiting while a job runs


def launch(source: str | None, studies: Path | None, port: int | None, tiles: str, browser: bool) -> None:
    """Serve until Ctrl-C. A running job is then stopped, and what it has found is kept."""
    folder = (studies or platformdirs.user_documents_path() / "netdesign").expanduser().resolve()
    app = application(folder, checked_tiles(tiles))
    desk, listener, page = app.extensions["desk"], _listener(port), ""
    if source:
        opened = open_named(desk.shelf, source)
        page = f"/study/{quote(opened)}" if isinstance(opened, str) else f"/files/{opened.folder.name}"
    url = f"http://{ADDRESS}:{listener.getsockname()[1]}{page}"
    server = waitress.create_server(app, sockets=[listener], threads=_THREADS)
    print(
        f"netdesign is at {url} for this computer only. Ctrl-C stops it.\nStudies are saved in {folder}.",
        flush=True,
    )
    if browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    server.run()
    desk.jobs.stop()


def _listener(port: int | None) -> socket.socket:
    for each in _PORTS if port is None else [port]:
        try:
            return socket.create_server((ADDRESS, each))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise InputError(f"Port {each} is in use. Give another with --port, or stop the program that has it.")
