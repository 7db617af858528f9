"""The API versions of the built-in types that are also listed, so that a list and a read give one shape."""

DISK_API = "2023-04-02"
GROUP_API = "2023-07-01"
LOCK_API = "2020-05-01"
NETWORK_API = "2025-01-01"
ROLE_API = "2022-04-01"
STORAGE_API = "2025-01-01"
