import { useState } from "preact/hooks";
import { startRuns } from "../api/runs";
import { deleteTransfer, idOf, transferPath, updateTransfer, type Transfer, type TransferKey } from "../api/transfers";
import { formatTime } from "../lib/format";
import { IDLE_MS, LIVE_MS, useAction, useGet, type Action } from "../lib/loading";
import { linkTo, navigate, transferLink } from "../lib/routes";
import { useSession } from "../lib/session";
import { ConfirmButton, DialogButton } from "../ui/Dialog";
import { Failure, LoadStatus, Notice, PendingPage } from "../ui/Notice";
import { Facts, Page } from "../ui/Page";
import { BackfillDialog } from "./BackfillDialog";
import { describeSchedule, describeSource, describeTable, tableTemplate } from "./describe";
import { FailingPeriods } from "./FailingPeriods";
import { isUnderWay, TransferBadge } from "./TransferList";
import { TransferTabs } from "./TransferTabs";

interface ActionsProps {
  transfer: Transfer;
  transferKey: TransferKey;
  action: Action;
  onChanged: () => void;
}

function Actions({ transfer, transferKey, action, onChanged }: ActionsProps) {
  const session = useSession();
  if (!session.may("changeTransfers")) return null;
  async function runNow() {
    const { runs } = await startRuns(transferKey);
    navigate(transferLink(transferKey, "runs", idOf(runs[0].name)));
  }
  async function remove() {
    await deleteTransfer(transferKey);
    navigate(linkTo(session.project, "transfers"));
  }
  const toggle = () => updateTransfer(transferKey, { disabled: !transfer.disabled }).then(onChanged);
  return (
    <>
      <ConfirmButton label="Delete" subject={transfer.displayName} work={remove}>
        Its runs and their logs are deleted with it. The table keeps its rows.
      </ConfirmButton>
      {session.mayEditTransferInto(transfer.destinationDatasetId) && (
        <>
          <button type="button" onClick={() => action.start(toggle)}>
            {transfer.disabled ? "Enable" : "Disable"}
          </button>
          <a class="button" href={transferLink(transferKey, "edit")}>
            Edit
          </a>
        </>
      )}
      {!transfer.disabled && (
        <>
          <DialogButton
            label="Backfill"
            dialog={(onClose) => <BackfillDialog transfer={transferKey} onStarted={onChanged} onClose={onClose} />}
          />
          <button type="button" class="primary" aria-busy={action.isBusy} onClick={() => action.start(runNow)}>
            Run now
          </button>
        </>
      )}
    </>
  );
}

/** A link only where the name stands for one table. */
function Destination({ transfer }: { transfer: Transfer }) {
  const session = useSession();
  const dataset = transfer.destinationDatasetId;
  const [table = ""] = tableTemplate(transfer).split("$");
  const text = <code>{describeTable(transfer)}</code>;
  if (table.includes("{") || !session.may("seeTable", dataset)) return text;
  return <a href={linkTo(session.project, "data", dataset, table)}>{text}</a>;
}

export function TransferPage({ transferKey, tab }: { transferKey: TransferKey; tab?: string }) {
  const loaded = useGet(transferPath(transferKey), { refreshMs: (data) => (isUnderWay(data) ? LIVE_MS : IDLE_MS) });
  const [changes, setChanges] = useState(0);
  const action = useAction();
  const transfer = loaded.data;
  if (!transfer) return <PendingPage title="Transfer" of={loaded} />;
  function onChanged() {
    loaded.reload();
    setChanges(changes + 1);
  }
  return (
    <Page
      title={transfer.displayName}
      trail={[["Transfers", linkTo(transferKey.project, "transfers")]]}
      badge={<TransferBadge transfer={transfer} />}
      actions={<Actions transfer={transfer} transferKey={transferKey} action={action} onChanged={onChanged} />}
    >
      <Failure error={action.error} />
      <LoadStatus of={loaded} />
      {transfer.error && <Notice tone="bad">{transfer.error.message}</Notice>}
      {transfer.fileOverdue && (
        <Notice tone="warning">
          No new file has come within {transfer.expectFileWithin}. One was due by {formatTime(transfer.fileDueTime)}.
        </Notice>
      )}
      <Facts
        facts={{
          Source: <code>{describeSource(transfer)}</code>,
          Table: <Destination transfer={transfer} />,
          Schedule: describeSchedule(transfer),
          "Next run": formatTime(transfer.nextRunTime),
          "Last new file": transfer.lastFileTime && formatTime(transfer.lastFileTime),
          "Next file due": transfer.fileOverdue ? undefined : transfer.fileDueTime && formatTime(transfer.fileDueTime),
          Owner: transfer.ownerInfo?.email,
        }}
      />
      <FailingPeriods transfer={transfer} transferKey={transferKey} onChanged={onChanged} />
      <TransferTabs transfer={transfer} transferKey={transferKey} tab={tab} changes={changes} />
    </Page>
  );
}
