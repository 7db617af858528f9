"""Lists every type of receiver, by the `type` of its table in the settings."""

from azdrift.receivers import apprise, azure_boards, github, jira, pagerduty, slack, teams, webhook
from azdrift.receivers.setup import Setup

TYPES: dict[str, type[Setup]] = {
    "webhook": webhook.WebhookSetup,
    "slack": slack.SlackSetup,
    "teams": teams.TeamsSetup,
    "pagerduty": pagerduty.PagerDutySetup,
    "apprise": apprise.AppriseSetup,
    "github": github.GitHubSetup,
    "azure_boards": azure_boards.AzureBoardsSetup,
    "jira": jira.JiraSetup,
}
