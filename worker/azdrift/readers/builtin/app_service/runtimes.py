"""Takes apart the one string in which ARM keeps a runtime or an image, such as `PYTHON|3.12`."""

import re

from azdrift.model.documents import Json, JsonObject

_FUNCTION_LANGUAGES = {
    "DOTNET": "dotnet_version",
    "DOTNET-ISOLATED": "dotnet_version",
    "JAVA": "java_version",
    "NODE": "node_version",
    "POWERSHELL": "powershell_core_version",
    "PYTHON": "python_version",
}
_WEB_LANGUAGES = {
    "DOTNET": "dotnet_version",
    "DOTNET-ISOLATED": "dotnet_version",
    "DOTNETCORE": "dotnet_version",
    "GO": "go_version",
    "NODE": "node_version",
    "PHP": "php_version",
    "PYTHON": "python_version",
    "RUBY": "ruby_version",
}


def _halves(runtime: Json) -> tuple[str, str]:
    kind, _, rest = str(runtime or "").partition("|")
    return kind.upper(), rest


def function_language(runtime: Json) -> JsonObject:
    kind, version = _halves(runtime)
    if kind not in _FUNCTION_LANGUAGES:
        return {}
    return {_FUNCTION_LANGUAGES[kind]: version, "use_dotnet_isolated_runtime": kind == "DOTNET-ISOLATED"}


def web_language(runtime: Json) -> JsonObject:
    kind, version = _halves(runtime)
    if kind in _WEB_LANGUAGES:
        return {_WEB_LANGUAGES[kind]: version}
    if kind not in ("JAVA", "TOMCAT", "JBOSSEAP"):
        return {}
    # As in `TOMCAT|10.1-java17`, or `JAVA|17.0.4`, where Java is its own server.
    server_version, _, java = version.partition("-")
    major = re.search(r"\d+", server_version if kind == "JAVA" else java)
    return {"java_server": kind, "java_server_version": server_version, "java_version": major and major[0]}


def image_of(runtime: Json, registry: Json = None) -> str:
    """Returns a container's image, without the registry if it is from there. Other runtimes give ""."""
    kind, image = _halves(runtime)
    return within_registry(image, registry) if kind == "DOCKER" else ""


def within_registry(image: str, registry: Json) -> str:
    host = re.sub(r"^https?://", "", str(registry or "").lower()).rstrip("/") + "/"
    return image[len(host) :] if image.lower().startswith(host) else image


def name_and_tag(image: str) -> tuple[str, str]:
    name, colon, tag = image.rpartition(":")
    # A colon before a slash is a registry's port.
    return (name, tag) if colon and "/" not in tag else (image, "")
