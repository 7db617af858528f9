"""What Azure puts around the properties of a networking resource."""

from tests.readers.example import GROUP

NETWORKING = f"{GROUP}/providers/Microsoft.Network"
ETAG = 'W/"5e0c1a77-0000-4000-8000-000000000001"'
ONE_KIND_OF_ZONE = {"/0/extendedLocation/type": "ARM knows no other kind."}


def resource(id, properties, **more):
    kind, name = id.split("/")[-2:]
    computed = {"provisioningState": "Succeeded", "resourceGuid": "7b1d9c52-0000-4000-8000-000000000002"}
    return {
        "id": id,
        "name": name,
        "type": f"Microsoft.Network/{kind}",
        "etag": ETAG,
        "location": "northeurope",
        "tags": {"team": "network"},
        "properties": computed | properties,
        **more,
    }


def child(id, properties):
    return {
        "id": id,
        "name": id.rpartition("/")[2],
        "etag": ETAG,
        "properties": {"provisioningState": "Succeeded", **properties},
    }
