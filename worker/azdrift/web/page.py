"""Serves the page, which is static files that call the API."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

router = APIRouter(include_in_schema=False)

_STATIC = Path(__file__).with_name("static")
# These are spelt out, since Windows can register scripts as plain text, which a browser refuses to run.
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _MEDIA}


@router.get("/static/{name:path}")
def static_file(request: Request, name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404, "Not Found")
    content = _FILES[name].read_bytes()
    # The browser revalidates each file at each load, so that an upgrade never mixes old modules with new.
    headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()[:20]}"', "Cache-Control": "no-cache"}
    if headers["ETag"] in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA[_FILES[name].suffix])


def _shell(request: Request) -> Response:
    """Serves the one HTML file, whose scripts draw whichever view the path names."""
    # Its links are relative, so that it works below a proxy's path too.
    up = "../" if request.path_params else "./"
    html = (_STATIC / "index.html").read_text(encoding="utf-8").replace('="./', f'="{up}')
    return Response(html, media_type="text/html")


for _path in ("/", "/findings", "/findings/{finding_id}", "/states", "/silences", "/notices", "/health"):
    router.add_api_route(_path, _shell, methods=["GET", "HEAD"])
