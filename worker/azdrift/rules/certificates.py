"""The certificate of an app's host name, which Azure renews and a separate resource may set."""

from azdrift.compare.edits import Edit, text_of
from azdrift.compare.matching import SOMETHING, Excuse, Types, globs_hold
from azdrift.rules.evidence import Certificate, RuleEvidence

_HOST_NAMES = Types(
    "app_service*_custom_hostname_binding", "web/sites web/sites/slots web/sites/*hostnamebindings"
)


def _in_use(edit: Edit, certificates: list[Certificate]) -> list[Certificate]:
    thumbprint = text_of(edit.new("thumbprint")).lower()
    return [one for one in certificates if thumbprint and one.thumbprint == thumbprint]


def _was_renewed(edit: Edit, certificates: list[Certificate]) -> bool:
    """Tells whether Azure renewed the certificate in place. If the old one still exists, someone switched."""
    host = edit.member_name or edit.resource.id.rpartition("/")[2]
    return all(one.thumbprint != text_of(edit.declared).lower() for one in certificates) and any(
        one.renews_itself and one.is_bound is not False and one.hosts and globs_hold(tuple(one.hosts), host)
        for one in _in_use(edit, certificates)
    )


NOISE = (
    Excuse(
        "certificate-renewed",
        "App Service renewed the host name's managed or Key Vault certificate.",
        _HOST_NAMES.at({"thumbprint": "thumbprint"}, declared=SOMETHING, live=SOMETHING),
        RuleEvidence.CERTIFICATES,
        _was_renewed,
    ),
    Excuse(
        "certificate-binding",
        "A separate resource binds this certificate, and the host name's copy lags behind.",
        _HOST_NAMES.at({"thumbprint ssl_state": "thumbprint sslState"}),
        RuleEvidence.CERTIFICATES,
        lambda edit, certificates: any(one.is_bound for one in _in_use(edit, certificates)),
    ),
)
