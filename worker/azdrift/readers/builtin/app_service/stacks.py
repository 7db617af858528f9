"""Declares `application_stack`, which is assembled from a site's configuration, settings and metadata."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from azdrift.compare.values import members
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import NotReadable, dig, text
from azdrift.readers.builtin.app_service.pieces import block_of, site_default
from azdrift.readers.builtin.app_service.runtimes import (
    function_language,
    image_of,
    name_and_tag,
    web_language,
    within_registry,
)
from azdrift.readers.builtin.app_service.settings import (
    NODE_VERSION,
    REGISTRY_PASSWORD,
    REGISTRY_URL,
    REGISTRY_USERNAME,
    WORKER_RUNTIME,
    from_setting,
    setting,
)
from azdrift.readers.builtin.common import caseless
from azdrift.readers.fields import Field, Fields, Nested

_LINUX, _WINDOWS = "@web.linuxFxVersion", "@web.windowsFxVersion"
_IMAGE = "docker_image_name"
# Azure gives this to a new slot, and the provider does not record it there.
_SLOT_NODE_VERSION = "6.9.1"


@dataclass(frozen=True)
class RuntimeStack:
    """Holds the fields that a stack adds to `site_config`, and a function that prepares the declared one."""

    fields: Fields
    prepare: Callable[[JsonObject], JsonObject]


def _declared(body: JsonObject) -> JsonObject:
    return block_of(body["@declared"], "site_config", "application_stack")


def _or_declared(read: Callable[[], Json], declared: Json) -> Json:
    """Falls back on the declared value where the Reader role may not look, so the rest still compares."""
    try:
        return read()
    except NotReadable:
        return declared


def _image(body: JsonObject, at: str, declared_registry: Json) -> str:
    return image_of(dig(body, at), _or_declared(lambda: setting(body, REGISTRY_URL), declared_registry))


def _language(decode: Callable[[Json], JsonObject], *names: str) -> list[Field]:
    def field(name: str) -> Field:
        return caseless(name, _LINUX, convert=lambda runtime: decode(runtime).get(name))

    return [field(name) for name in names]


def _registry(prefix: str, at: str, *, secret_username: bool) -> list[Field]:
    """Declares a container registry's settings, which the provider reads only for a container."""

    def for_containers(field: Field) -> Field:
        return replace(field, convert=lambda body: field.read(body) if image_of(dig(body, at)) else None)

    return [
        for_containers(from_setting(f"{prefix}url", REGISTRY_URL)),
        for_containers(from_setting(f"{prefix}username", REGISTRY_USERNAME, secret=secret_username)),
        for_containers(from_setting(f"{prefix}password", REGISTRY_PASSWORD, secret=True)),
    ]


def _linux(
    decode: Callable[[Json], JsonObject], fields: Fields, with_image: Callable[[JsonObject, Json], JsonObject]
) -> RuntimeStack:
    def other_runtime(runtime: Json) -> Json:
        return None if decode(runtime) or image_of(runtime) else runtime

    def prepare(config: JsonObject) -> JsonObject:
        """Fills in the stack from the recorded runtime string, where the provider did not decode that."""
        runtime, stack = config.get("linux_fx_version"), block_of(config, "application_stack")
        # azurerm 2 spelled Java's version otherwise.
        known = {
            name: value
            for name, value in decode(runtime).items()
            if not stack.get(name) or name == "java_version"
        }
        stack = with_image(stack | known, runtime)
        prepared = {"application_stack": [stack] if stack else [], "linux_fx_version": other_runtime(runtime)}
        return config | {name: value for name, value in prepared.items() if name in config}

    # Some runtimes, such as a Compose file, have no other attribute. They can hold passwords.
    undecoded = Field("linux_fx_version", _LINUX, convert=other_runtime, secret=True)
    return RuntimeStack((Nested("application_stack", "", fields), undecoded), prepare)


def _function_image(body: JsonObject) -> tuple[str, str]:
    return name_and_tag(_image(body, _LINUX, block_of(_declared(body), "docker").get("registry_url")))


def _with_function_image(stack: JsonObject, runtime: Json) -> JsonObject:
    docker = block_of(stack, "docker")
    name, tag = name_and_tag(image_of(runtime, docker.get("registry_url")))
    if docker.get("image_name"):
        name, tag = (
            within_registry(docker["image_name"], docker.get("registry_url")),
            docker.get("image_tag", tag),
        )
    return stack | {"docker": [docker | {"image_name": name, "image_tag": tag}]} if name else stack


def _is_custom_handler(body: JsonObject) -> bool:
    if dig(body, _LINUX):
        return False
    return text(setting(body, WORKER_RUNTIME)) == "custom" and not setting(body, REGISTRY_URL)


LINUX_FUNCTION_STACK = _linux(
    function_language,
    (
        *_language(function_language, "dotnet_version", "use_dotnet_isolated_runtime", "java_version"),
        *_language(function_language, "node_version", "powershell_core_version", "python_version"),
        Field("use_custom_runtime", "", convert=_is_custom_handler),
        Nested(
            "docker",
            "",
            (
                caseless("image_name", "", convert=lambda body: _function_image(body)[0]),
                Field("image_tag", "", convert=lambda body: _function_image(body)[1]),
                *_registry("registry_", _LINUX, secret_username=True),
            ),
        ),
    ),
    _with_function_image,
)


def _web_image(at: str) -> list[Field]:
    def image(body: JsonObject) -> str:
        return _image(body, at, _declared(body).get("docker_registry_url"))

    return [Field(_IMAGE, "", convert=image), *_registry("docker_registry_", at, secret_username=False)]


def _older_image(at: str, name: str, tag: str) -> list[Field]:
    def halves(body: JsonObject) -> tuple[str, str]:
        return name_and_tag(image_of(dig(body, at), _declared(body).get("docker_container_registry")))

    return [
        caseless(name, "", convert=lambda body: halves(body)[0], superseded_by=_IMAGE),
        Field(tag, "", convert=lambda body: halves(body)[1], superseded_by=_IMAGE),
    ]


def _with_web_image(stack: JsonObject, runtime: Json) -> JsonObject:
    if stack.get("docker_image") or stack.get("docker_container_name"):
        # azurerm 3 has two sets of attributes, and fills only the one that the configuration uses.
        return {
            name: value for name, value in stack.items() if not name.startswith((_IMAGE, "docker_registry_"))
        }
    registry = stack.get("docker_registry_url")
    image = within_registry(stack.get(_IMAGE) or image_of(runtime), registry)
    return stack | {_IMAGE: image} if image else stack


LINUX_WEB_STACK = _linux(
    web_language,
    (
        *_language(web_language, "dotnet_version", "go_version", "node_version", "php_version"),
        *_language(web_language, "python_version", "ruby_version"),
        *_language(web_language, "java_server", "java_server_version", "java_version"),
        *_web_image(_LINUX),
        *_older_image(_LINUX, "docker_image", "docker_image_tag"),
    ),
    _with_web_image,
)


def _windows(*fields: Field) -> RuntimeStack:
    def prepare(config: JsonObject) -> JsonObject:
        """Drops an empty stack. Every Windows site has one, so such a state has not recorded it."""
        rest = {name: value for name, value in config.items() if name != "application_stack"}
        stacks = members(config.get("application_stack"))
        return rest | {"application_stack": [_with_web_image(stacks[0], None)]} if stacks else rest

    return RuntimeStack((Nested("application_stack", "", fields),), prepare)


_FRAMEWORK = "@web.netFrameworkVersion"
DEFAULT_FRAMEWORK = site_default("v4.0")

WINDOWS_FUNCTION_STACK = _windows(
    caseless("dotnet_version", _FRAMEWORK, noise=(DEFAULT_FRAMEWORK,)),
    Field("java_version", "@web.javaVersion"),
    Field(
        "powershell_core_version",
        "@web.powerShellVersion",
        convert=lambda found: "7" if found == "~7" else found,
    ),
    from_setting("node_version", NODE_VERSION),
    from_setting("use_custom_runtime", WORKER_RUNTIME, lambda runtime: runtime == "custom"),
    from_setting("use_dotnet_isolated_runtime", WORKER_RUNTIME, lambda runtime: runtime == "dotnet-isolated"),
)


def _current_stack(body: JsonObject) -> Json:
    return dig(body, "@metadata.CURRENT_STACK")


def _runs(body: JsonObject, language: str) -> bool:
    return text(_or_declared(lambda: _current_stack(body), _declared(body).get("current_stack"))) == language


def _container(body: JsonObject) -> str:
    return text(dig(body, "@web.javaContainer"))


def _in_use(name: str, at: str, used: Callable[[JsonObject], object]) -> Field:
    """Declares a language's version, which counts only if the state records it or the site uses it.

    Azure keeps a version for each language, and releases of the provider differ in which they record.
    """
    return caseless(
        name, "", convert=lambda body: dig(body, at) if _declared(body).get(name) or used(body) else None
    )


def _web_node_version(body: JsonObject) -> Json:
    declared = _declared(body)
    # Before `tomcat_version` came, the provider read the site's configuration instead of the setting.
    if "tomcat_version" not in declared:
        return dig(body, "@web.nodeVersion")
    version = setting(body, NODE_VERSION)
    return (
        None if "@app" in body and version == _SLOT_NODE_VERSION != declared.get("node_version") else version
    )


WINDOWS_WEB_STACK = _windows(
    caseless("current_stack", "", convert=_current_stack),
    replace(
        _in_use("dotnet_version", _FRAMEWORK, lambda body: not _runs(body, "dotnetcore")),
        noise=(DEFAULT_FRAMEWORK,),
    ),
    caseless(
        "dotnet_core_version",
        "",
        convert=lambda body: dig(body, _FRAMEWORK) if _runs(body, "dotnetcore") else None,
    ),
    _in_use(
        "java_version",
        "@web.javaVersion",
        lambda body: "@app" in body or _runs(body, "java") or _container(body) in ("java", "tomcat"),
    ),
    _in_use("java_container", "@web.javaContainer", lambda body: False),
    _in_use("java_container_version", "@web.javaContainerVersion", lambda body: False),
    _in_use("python_version", "@web.pythonVersion", lambda body: False),
    Field("java_embedded_server_enabled", "", convert=lambda body: _container(body) == "java"),
    Field(
        "tomcat_version",
        "",
        convert=lambda body: dig(body, "@web.javaContainerVersion") if _container(body) == "tomcat" else None,
    ),
    caseless("php_version", "@web.phpVersion", default="Off"),
    Field("python", "", convert=lambda body: text(_current_stack(body)) == "python"),
    replace(from_setting("node_version", NODE_VERSION), convert=_web_node_version),
    *_web_image(_WINDOWS),
    *_older_image(_WINDOWS, "docker_container_name", "docker_container_tag"),
)
