"""What Claude Code has and Piton lacks, by reason. Refusals, `piton doctor` and docs/differences.md come from it."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["commands", "arguments", "settings", "variables"]


class Gap(NamedTuple):
    why: str
    """Follows a colon, and has no full stop."""
    commands: str = ""
    arguments: str = ""
    """Flags and subcommands."""
    settings: str = ""
    variables: str = ""

    def names(self, kind: Kind) -> list[str]:
        return getattr(self, kind).split()


SATISFIED = Gap(
    "it always does what these ask for",
    settings="""disableArtifact disableBrowserExternalNavigation disableClaudeAiConnectors disableMobileSimulatorTools
        disableRemoteControl disableWorkflows skipWebFetchPreflight skipAutoPermissionPrompt""",
    variables="""DISABLE_TELEMETRY DO_NOT_TRACK DISABLE_ERROR_REPORTING DISABLE_GROWTHBOOK DISABLE_UPDATES
        DISABLE_INSTALLATION_CHECKS DISABLE_INTERLEAVED_THINKING DISABLE_BUG_COMMAND
        DISABLE_FEEDBACK_COMMAND DISABLE_EXTRA_USAGE_COMMAND DISABLE_INSTALL_GITHUB_APP_COMMAND DISABLE_UPGRADE_COMMAND
        CLAUDE_CODE_DISABLE_ARTIFACT CLAUDE_CODE_DISABLE_WORKFLOWS CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY
        CLAUDE_CODE_DISABLE_BEDROCK_CONTENT_TYPE_GUARD CLAUDE_CODE_DISABLE_BG_EXIT_HANDOFF
        CLAUDE_CODE_DISABLE_BG_SHELL_PRESSURE_REAP CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP
        CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL
        CLAUDE_CODE_ENABLE_APPEND_SUBAGENT_PROMPT CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING
        CLAUDE_CODE_FORCE_SESSION_PERSISTENCE CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL CLAUDE_CODE_NO_FLICKER
        CLAUDE_CODE_PLUGIN_KEEP_MARKETPLACE_ON_FAILURE CLAUDE_CODE_PLUGIN_PREFER_HTTPS CLAUDE_CODE_PROXY_RESOLVES_HOSTS
        CLAUDE_CODE_SKIP_FAST_MODE_NETWORK_ERRORS CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK""",
)

GAPS = (
    Gap(
        "it needs Anthropic's hosted services or apps",
        commands="""artifacts artifact-capabilities artifact-diagramming autofix-pr chrome claude-in-chrome design
            design-login design-sync slides desktop app mobile ios android install-github-app install-slack-app
            web-setup remote-control rc remote-env teleport tp schedule routines ultrareview upgrade usage-credits
            rate-limit-options privacy-settings passes voice radio stickers bug share feedback""",
        arguments="""--cloud --remote --teleport --remote-control --rc --remote-control-session-name-prefix --chrome
            remote-control ultrareview gateway""",
        settings="""agentPushNotifEnabled inputNeededNotifEnabled remoteControlAtStartup remote.defaultEnvironmentId
            allowAllClaudeAiMcps syncClaudeAiPlugins syncClaudeAiSkills enableArtifact browserExternalPageTools
            sshConfigs feedbackSurveyRate voice voiceEnabled""",
        variables="""CCR_FORCE_BUNDLE CLAUDE_CLIENT_PRESENCE_FILE CLAUDE_CODE_ARTIFACT_AUTO_OPEN
            CLAUDE_CODE_BRIDGE_SESSION_ID CLAUDE_CODE_DISABLE_NOTIFICATION_PRESENCE_CHECK
            CLAUDE_CODE_ENABLE_FEEDBACK_SURVEY_FOR_OTEL CLAUDE_CODE_REMOTE CLAUDE_CODE_REMOTE_SESSION_ID
            CLAUDE_CODE_SYNC_SKILLS CLAUDE_CODE_SYNC_SKILLS_INSTALL_TIMEOUT_MS CLAUDE_CODE_SYNC_SKILLS_WAIT_TIMEOUT_MS
            CLAUDE_REMOTE_CONTROL_SESSION_NAME_PREFIX ENABLE_CLAUDEAI_MCP_SERVERS""",
    ),
    Gap(
        "it signs in with keys, and knows no accounts. See `piton auth login`",
        arguments="setup-token",
        settings="forceLoginMethod forceLoginGatewayUrl forceLoginOrgUUID",
        variables="""CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_OAUTH_REFRESH_TOKEN CLAUDE_CODE_OAUTH_SCOPES
            ANTHROPIC_WORKSPACE_ID IS_DEMO OTEL_METRICS_INCLUDE_ACCOUNT_UUID""",
    ),
    Gap(
        "its clouds are Bedrock, Vertex and Foundry, which are set up with variables",
        commands="setup-bedrock setup-vertex",
        variables="""CLAUDE_CODE_USE_ANTHROPIC_AWS CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH ANTHROPIC_AWS_API_KEY
            ANTHROPIC_AWS_BASE_URL ANTHROPIC_AWS_WORKSPACE_ID CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_SKIP_MANTLE_AUTH
            ANTHROPIC_BEDROCK_MANTLE_BASE_URL""",
    ),
    Gap(
        "it has versions of its own, and is upgraded with the tool that installed it, such as pipx or uv",
        commands="release-notes",
        arguments="update upgrade install",
        settings="autoUpdatesChannel minimumVersion requiredMinimumVersion requiredMaximumVersion",
        variables="CLAUDE_CODE_PACKAGE_MANAGER_AUTO_UPDATE",
    ),
    Gap(
        "it has subagents, but no agent teams or workflows",
        commands="workflows workflow-authoring deep-research",
        arguments="--teammate-mode",
        settings="teammateMode teammateDefaultModel ultracode workflowKeywordTriggerEnabled workflowSizeGuideline",
        variables="""CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS CLAUDE_CODE_TEAM_TEARDOWN_PARK_TIMEOUT_MS
            CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL""",
    ),
    Gap(
        "editors host it through `piton acp`",
        commands="ide",
        arguments="--ide",
        settings="autoConnectIde autoInstallIdeExtension diffTool",
        variables="CLAUDE_CODE_AUTO_CONNECT_IDE CLAUDE_CODE_IDE_HOST_OVERRIDE CLAUDE_CODE_IDE_SKIP_VALID_CHECK",
    ),
    Gap(
        "commands run in bash or zsh, and on Windows it needs WSL",
        settings="defaultShell wslInheritsWindowsSettings",
        variables="""CLAUDE_CODE_GIT_BASH_PATH CLAUDE_CODE_USE_POWERSHELL_TOOL
            CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY""",
    ),
    Gap(
        "it draws the full screen in one way, and plain lines with `--ax-screen-reader`",
        commands="tui",
        settings="tui",
        variables="""CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN CLAUDE_CODE_ALT_SCREEN_FULL_REPAINT
            CLAUDE_CODE_DISABLE_VIRTUAL_SCROLL CLAUDE_CODE_ACCESSIBILITY CLAUDE_CODE_NATIVE_CURSOR
            CLAUDE_CODE_FORCE_STRIKETHROUGH CLAUDE_CODE_FORCE_SYNC_OUTPUT CLAUDE_CODE_TMUX_TRUECOLOR FORCE_HYPERLINK""",
    ),
    Gap(
        "managed settings come from their files alone",
        settings="policyHelper forceRemoteSettingsRefresh parentSettingsBehavior",
        variables="CLAUDE_CODE_DISABLE_ADMIN_ENV_UNION CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST",
    ),
    Gap(
        "background sessions run in tmux, each with a worktree only if you give `--worktree`. See `piton agents`",
        arguments="daemon",
        settings="worktree.bgIsolation",
    ),
    Gap(
        "it starts no program through a wrapper. A `PreToolUse` hook can log, count or rewrite the agent's commands",
        settings="processWrapper",
        variables="CLAUDE_CODE_PROCESS_WRAPPER CLAUDE_CODE_SHELL_PREFIX CLAUDE_CODE_SCRIPT_CAPS",
    ),
    Gap(
        "commands do not get the model's key anyway, and `sandbox.credentials.envVars` hides others",
        variables="CLAUDE_CODE_SUBPROCESS_ENV_SCRUB",
    ),
    Gap(
        "it has one limit on a silent server, `API_TIMEOUT_MS`",
        variables="""API_FORCE_IDLE_TIMEOUT CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS CLAUDE_ENABLE_BYTE_WATCHDOG
            CLAUDE_ENABLE_BYTE_WATCHDOG_BEDROCK CLAUDE_ENABLE_STREAM_WATCHDOG CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS""",
    ),
    Gap(
        "a deny rule such as `Agent(Explore)` turns a kind of subagent off",
        variables="""CLAUDE_CODE_DISABLE_EXPLORE_PLAN_AGENTS CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS
            CLAUDE_CODE_FORK_SUBAGENT""",
    ),
    Gap("it adds no attribution unless `attribution.commit` has the text", settings="includeCoAuthoredBy"),
    Gap(
        "`--permission-mode auto` is all it takes",
        arguments="--enable-auto-mode",
        variables="CLAUDE_CODE_ENABLE_AUTO_MODE",
    ),
    Gap("`CLAUDE_CODE_SCROLL_SPEED` sets the rows that a notch of the wheel scrolls", commands="scroll-speed"),
    Gap("`askUserQuestionTimeout` does that", variables="CLAUDE_AFK_TIMEOUT_MS CLAUDE_AFK_COUNTDOWN_MS"),
    Gap("`TMPDIR` does that", variables="CLAUDE_CODE_TMPDIR"),
    Gap("it trusts the system's authorities, or those of `SSL_CERT_FILE`", variables="CLAUDE_CODE_CERT_STORE"),
    Gap("a task list is part of its session, so that a rewind restores it", variables="CLAUDE_CODE_TASK_LIST_ID"),
    Gap(
        "its telemetry has no traces or raw bodies, and one limit on flushing",
        variables="""OTEL_LOG_RAW_API_BODIES OTEL_LOG_TOOL_CONTENT CLAUDE_CODE_PROPAGATE_TRACEPARENT
            CLAUDE_CODE_OTEL_FLUSH_TIMEOUT_MS""",
    ),
    Gap(
        "Claude Code has dropped it too",
        commands="pr-comments ultraplan extra-usage",
        settings="keybindingFlavor",
        variables="""CLAUDE_CODE_CONNECT_TIMEOUT_MS CLAUDE_CODE_ENABLE_OPUS_4_7_FAST_MODE
            CLAUDE_CODE_OPUS_4_6_FAST_MODE_OVERRIDE""",
    ),
    Gap(
        "it works in another way inside",
        settings="sandbox.socatPath sandbox.ignoreViolations spinnerTipsOverride.excludeDefault",
        variables="""CLAUDE_CODE_ATTRIBUTION_HEADER CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT
            CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING CLAUDE_CODE_USE_NATIVE_FILE_SEARCH USE_BUILTIN_RIPGREP
            CLAUDE_CODE_TRANSCRIPT_LOCAL_GC MCP_DISCOVERY_CACHE CLAUDE_CODE_ENABLE_BACKGROUND_PLUGIN_REFRESH
            CLAUDE_DISABLE_ADOPT""",
    ),
    Gap(
        "it has not been built",
        commands="""auto-mode-setup import insights powerup run-skill-generator skill-doctor team-onboarding claude-api
            list-agents peers heapdump dataviz plugin-authoring""",
        settings="""allowedProviders footerLinksRegexes permissionExplainerEnabled pluginSuggestionMarketplaces
            pluginTrustMessage subagentPromptCacheTtl sandbox.allowAppleEvents sandbox.enableWeakerNetworkIsolation
            sandbox.network.tlsTerminate""",
        variables="""ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION CLAUDE_AGENT_SDK_MCP_NO_PREFIX CLAUDE_AUTO_BACKGROUND_TASKS
            CLAUDE_CODE_AWS_CHAIN_RESOLVE_TIMEOUT_MS CLAUDE_CODE_SKIP_AWS_CRED_CACHE CLAUDE_CODE_DISABLE_POLICY_SKILLS
            CLAUDE_CODE_EXIT_AFTER_STOP_DELAY CLAUDE_CODE_MAX_SUBAGENTS_PER_SESSION CLAUDE_CODE_NEW_INIT
            CLAUDE_CODE_OTEL_DIAG_STDERR CLAUDE_CODE_OVERLOADED_RETRY_MAX_DELAY_MS CLAUDE_CODE_PERFORCE_MODE
            CLAUDE_CODE_PLUGIN_SEED_DIR CLAUDE_CODE_SYNC_PLUGIN_INSTALL CLAUDE_CODE_SYNC_PLUGIN_INSTALL_TIMEOUT_MS
            CLAUDE_CODE_RESUME_INTERRUPTED_TURN CLAUDE_CODE_RESUME_INTERRUPTED_TURN_MAX_AGE_MS CLAUDE_CODE_RESUME_PROMPT
            DISABLE_DOCTOR_COMMAND DISABLE_LOGIN_COMMAND DISABLE_LOGOUT_COMMAND FALLBACK_FOR_ALL_PRIMARY_MODELS
            DISABLE_COST_WARNINGS OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT TASK_MAX_OUTPUT_LENGTH""",
    ),
)


def why_lacking(kind: Kind, name: str) -> str | None:
    return next((gap.why for gap in GAPS if name in gap.names(kind)), None)
