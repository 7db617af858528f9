"""Encryption in transit: plain text, old protocols, weak ciphers and certificates that go unchecked."""

import re

from azdrift.compare.direction import falls
from azdrift.compare.edits import Edit, listed
from azdrift.compare.matching import ANY_TYPE, NOTHING, OFF, ON, SOMETHING, Types
from azdrift.compare.severity import high
from azdrift.model.documents import Json
from azdrift.rules.parameters import parameter

_GATEWAYS = Types("application_gateway", "network/applicationgateways")
_TLS = {"*tls_version* *tls_min_version *min_protocol_version": "*TlsVersion* minProtocolVersion"}
_POLICY = {"ssl_policy.policy_name": "sslPolicy.policyName"}
# A gateway's predefined policies, weakest first. The first two take TLS 1.0 or 1.1.
_POLICIES = ("*20150501", "*20170401", "*20170401S", "*20220101", "*20220101S")
_WEAK_CIPHERS = ("*_CBC_*", "TLS_RSA_*")


def _oldest(versions: Json) -> str:
    """Returns the digits of the oldest version, be it `1.2`, `TLS1_2` or `Tls12`, or none for no minimum."""
    return min((re.sub(r"\D", "", version) for version in listed(versions)), default="")


def _is_lower(edit: Edit) -> bool:
    return _oldest(edit.live) < _oldest(edit.declared)


def _is_custom(edit: Edit) -> bool:
    """Tells whether no predefined policy is set. One replaces these settings, and is rated itself."""
    return not edit.new("policy_name")


SEVERITIES = (
    high(
        "tls-lowered",
        "It accepts weaker connections than before.",
        ANY_TYPE.at(_TLS, when=lambda edit: _is_lower(edit) and _is_custom(edit)),
        ANY_TYPE.at(
            {
                "*non_ssl_port*": "enableNonSslPort",
                "*tls10* *tls11* *ssl30* tls_v1_enabled": "Tls10 Tls11 Ssl30 tlsV1",
                "*_ciphers_enabled": "Security.Ciphers",
                "allow_insecure_connections": "allowInsecure",
                "!*https_only* !*https_traffic_only*": "!httpsOnly !supportsHttpsTrafficOnly",
                "!ssl_enforcement_enabled": "!sslEnforcement",
            },
            live=ON,
        ),
        ANY_TYPE.at(
            {"minimum_tls_cipher_suite": "minTlsCipherSuite"},
            when=falls(" TLS_RSA_*", "*_CBC_*", "TLS_*"),
        ),
        _GATEWAYS.at(_POLICY, when=falls(*_POLICIES)),
        _GATEWAYS.at(_POLICY, declared=NOTHING, live=_POLICIES[:2], was={"policy_type": ("Custom*",)}),
        _GATEWAYS.at(
            _POLICY,
            declared=_POLICIES[2:],
            live=NOTHING,
            when=lambda edit: _oldest(edit.new("min_protocol_version")) < "12",
        ),
        _GATEWAYS.at(
            {"disabled_protocols": "disabledSslProtocols"},
            lost=SOMETHING,
            when=lambda edit: not edit.new("policy_type"),
        ),
        ANY_TYPE.at({"cipher_suites": "cipherSuites"}, declared=SOMETHING, gained=_WEAK_CIPHERS),
        parameter("require_secure_transport", live=("off",)),
        parameter("tls_version ssl_min_protocol_version", when=_is_lower),
    ),
    high(
        "plain-text-allowed",
        "Traffic may now travel without TLS.",
        ANY_TYPE.at(
            {"protocols supported_protocols accepted_protocols": "protocols *edProtocols"},
            gained=("http", "ws"),
        ),
        ANY_TYPE.at(
            {"forwarding_protocol redirect_protocol": "forwardingProtocol destinationProtocol"},
            when=falls("Http HttpOnly", "MatchRequest", "Https HttpsOnly"),
        ),
        ANY_TYPE.at(
            {"https_redirect_enabled !is_http_allowed": "httpsRedirect !isHttpAllowed"},
            live=OFF,
        ),
        ANY_TYPE.at({"client_protocol": "clientProtocol"}, live=("Plaintext",)),
        ANY_TYPE.at(
            {"*url *uri *endpoint url_template": "*url *uri *endpoint urlTemplate"},
            declared=("https://*", "wss://*"),
            live=("http://*", "ws://*"),
        ),
        _GATEWAYS.at(
            {"http_listener backend_http_settings": "httpListeners backendHttpSettingsCollection"},
            was={"protocol": ("Https",)},
            where={"protocol": ("Http",)},
        ),
        _GATEWAYS.at({"http_listener": "httpListeners"}, gained=SOMETHING, where={"protocol": ("Http",)}),
    ),
    high(
        "certificate-check-off",
        "It no longer checks the other side's certificate.",
        ANY_TYPE.at(
            {
                "validate_certificate_*": "validateCertificate*",
                "certificate_name_check_enabled": "enforceCertificateNameCheck",
                "verify_client_cert*_dn": "verifyClientCertIssuerDN",
            },
            live=OFF,
        ),
        # A backend without the block checks both.
        ANY_TYPE.at({"^tls": "^tls"}, declared=NOTHING, where={"validate_certificate_chain": OFF}),
        ANY_TYPE.at({"^tls": "^tls"}, declared=NOTHING, where={"validate_certificate_name": OFF}),
        _GATEWAYS.at({"verify_client_certificate_revocation": "verifyClientRevocation"}, declared=("OCSP",)),
    ),
)
