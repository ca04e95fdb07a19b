"""The `sandbox` keys of the settings table."""

from __future__ import annotations

from .setting import Setting

_KEYS = {
    "enabled": Setting(bool, False, "`true` runs commands in the [sandbox](sandbox.md).", live=True, strict=True),
    "failIfUnavailable": Setting(bool, False, "`true` exits if the sandbox cannot start.", strict=True),
    "autoAllowBashIfSandboxed": Setting(bool, True, "Whether sandboxed commands run unasked.", live=True, strict=False),
    "allowUnsandboxedCommands": Setting(
        bool, True, "Whether the model may ask to run a command outside.", live=True, strict=False
    ),
    "excludedCommands": Setting(list, [], "Patterns, as in `Bash` rules, of commands that run outside."),
    "filesystem.allowWrite": Setting(list, [], "More [paths](sandbox.md#files) that commands may write."),
    "filesystem.denyWrite": Setting(list, [], "Paths that they may not write.", untrusted=True),
    "filesystem.denyRead": Setting(list, [], "Paths that are hidden from them.", untrusted=True),
    "filesystem.allowRead": Setting(list, [], "Paths inside hidden ones that they may read."),
    "filesystem.allowManagedReadPathsOnly": Setting(
        bool, False, "In managed settings, `true` ignores all other `allowRead` entries.", personal=True
    ),
    "filesystem.disabled": Setting(bool, False, "`true` confines the network but not files.", personal=True),
    "credentials.files": Setting(list, [], "Files to hide, each as `{path, mode}`.", untrusted=True, entries=dict),
    "credentials.envVars": Setting(
        list, [], "Variables to unset, each as `{name, mode}`.", untrusted=True, entries=dict
    ),
    "network.allowedDomains": Setting(list, [], "[Hosts](sandbox.md#network) that commands may reach.", live=True),
    "network.deniedDomains": Setting(list, [], "Hosts that they may not reach.", untrusted=True, live=True),
    "network.strictAllowlist": Setting(
        bool, False, "`true` refuses other hosts instead of asking.", live=True, personal=True
    ),
    "network.allowManagedDomainsOnly": Setting(
        bool, False, "In managed settings, `true` refuses every host that they do not allow.", live=True, personal=True
    ),
    "network.httpProxyPort": Setting(
        int, None, "The local port of your own HTTP proxy, which then does the filtering."
    ),
    "network.socksProxyPort": Setting(int, None, "The same for SOCKS5."),
    "network.allowAllUnixSockets": Setting(bool, False, "`true` lets commands use Unix sockets.", strict=False),
    "network.allowUnixSockets": Setting(list, [], "On macOS, the Unix sockets that they may use."),
    "network.allowLocalBinding": Setting(bool, False, "On macOS, `true` lets them use local ports.", strict=False),
    "network.allowMachLookup": Setting(list, [], "On macOS, more services that they may look up."),
    "enableWeakerNestedSandbox": Setting(
        bool, False, "`true` keeps the machine's `/proc`, for containers that cannot mount another.", personal=True
    ),
    "bwrapPath": Setting(str, None, "In managed settings, where bubblewrap is.", personal=True),
}
SANDBOX_SETTINGS = {f"sandbox.{key}": setting for key, setting in _KEYS.items()}
