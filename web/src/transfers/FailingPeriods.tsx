import { dismissPeriod, type Transfer, type TransferKey } from "../api/transfers";
import { formatTime } from "../lib/format";
import { useSession } from "../lib/session";
import { ConfirmButton } from "../ui/Dialog";
import { Card } from "../ui/Page";
import { Table } from "../ui/Table";

interface FailingPeriodsProps {
  transfer: Transfer;
  transferKey: TransferKey;
  onChanged: () => void;
}

/** The periods of a dated path that every run tries again. */
export function FailingPeriods({ transfer, transferKey, onChanged }: FailingPeriodsProps) {
  const mayChange = useSession().may("changeTransfers");
  if (!transfer.failingPeriods) return null;
  return (
    <Card title="Failing periods">
      <Table
        label="Failing periods"
        rows={transfer.failingPeriods}
        columns={[
          { title: "Run time", cell: ({ runTime }) => formatTime(runTime) },
          { title: "Files", class: "grow code", cell: ({ path }) => path },
          {
            title: "Next",
            cell: ({ runTime, path }) => (
              <div class="row">
                Tried again by the next run
                {mayChange && (
                  <ConfirmButton
                    small
                    label="Dismiss"
                    subject={path}
                    work={() => dismissPeriod(transferKey, runTime).then(onChanged)}
                  >
                    What is missing from this period stays missing, unless you backfill it.
                  </ConfirmButton>
                )}
              </div>
            ),
          },
        ]}
      />
    </Card>
  );
}
