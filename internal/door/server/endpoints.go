package server

import (
	"actiond/internal/door/route"
	"actiond/internal/heal/chain"
)

// endpoints gives each route its handler. What is listed here is served, guarded and described.
func (s *server) endpoints() []endpoint {
	return []endpoint{
		write(route.StartRun, s.startRun),
		write(route.RetryRun, s.retryRun),
		write(route.FollowRun, s.followRun),
		reply(route.ListRuns, s.History.Runs),
		reply(route.GetRun, s.Engine.Run),
		reply(route.CancelRun, s.cancelRun),
		reply(route.AbandonRun, s.Engine.Abandon),
		reply(route.DiagnoseRun, s.diagnoseRun),
		write(route.ListTests, s.listTests),
		reply(route.Why, s.History.Why),
		reply(route.ExpectPush, s.Inbox.ExpectPush),
		reply(route.ReceivePush, s.receivePush),
		reply(route.ListLedger, s.History.Ledger),
		reply(route.RecordFindings, s.Explainer.Record),

		reply(route.BeginTurn, s.Turns.Begin),
		reply(route.NoteEdit, s.Turns.Edit),
		reply(route.StopTurn, s.Turns.Stop),
		reply(route.AwaitEdit, s.Engine.AwaitEdit),

		operate(route.Fix, s.fix),
		operate(route.Cycle, s.Cycles.Run),
		reply(route.Interrupt, s.interrupt),
		reply(route.Report, s.Reports.Report),
		reply(route.Handoff, s.Reports.Handoff),

		reply(route.ListJobs, s.listJobs),
		reply(route.ListActions, s.listActions),
		write(route.ListEventJobs, s.listEventJobs),
		tell(route.CountJobs, s.History.JobCount),
		reply(route.GetJob, s.getJob),
		write(route.ReadLog, s.readLog),
		write(route.StreamLog, s.streamLog),
		write(route.GetArtifact, s.getArtifact),
		reply(route.AnalyzeJob, s.analyzeJob),
		reply(route.CancelJob, s.cancelJob),
		reply(route.RetryJob, s.retryJob),
		reply(route.ApproveJob, s.approveJob),
		reply(route.CleanUp, s.cleanUp),
		tell(route.ClearJobs, s.clearJobs),

		reply(route.ListChecks, s.listChecks),
		reply(route.GetCheck, s.getCheck),
		reply(route.UpdateCheck, s.updateCheck),
		reply(route.ToggleCheck, s.toggleCheck),
		reply(route.RestoreGo, s.restoreGo),
		reply(route.RecommendChecks, s.recommendChecks),
		reply(route.CreatePlugin, s.createPlugin),
		reply(route.DeletePlugin, s.deletePlugin),
		tell(route.ReloadPlugins, s.reloadPlugins),
		tell(route.ListPluginProblems, s.Catalog.PluginProblems),
		tell(route.GetProfile, s.getProfile),
		reply(route.SetProfile, s.setProfile),

		s.ifWatching(reply(route.StartWatch, s.Watches.Start)),
		s.ifWatching(tell(route.ListWatches, s.Watches.List)),
		s.ifWatching(reply(route.GetWatch, s.Watches.Read)),
		s.ifWatching(reply(route.AwaitWatch, s.awaitWatch)),
		s.ifWatching(reply(route.CancelWatch, s.Watches.Cancel)),
		reply(route.ListChains, s.listChains),
		reply(route.GetChain, s.Healer.Chain),
		s.steer(route.PauseChain, chain.Pause{}),
		s.steer(route.ResumeChain, chain.Resume{}),
		s.steer(route.RetryChain, chain.Retry{}),
		reply(route.OpenChainIssue, s.Healer.CreateIssue),
		reply(route.SetHealing, s.Healer.Override),
		tell(route.HealingHealth, s.Healer.Health),

		tell(route.Health, health),
		tell(route.Status, s.status),
		tell(route.Token, s.token),
		reply(route.Stop, s.stop),
		reply(route.Restart, s.restart),
		reply(route.BecomeService, s.becomeService),
		write(route.Description, describe),
		write(route.Metrics, s.metrics),
		tell(route.PingLGH, s.pingLGH),
		write(route.LGHReport, s.lghReport),
	}
}
