/** Decides between the sign-in page and the console. */
import { useEffect, useState } from "preact/hooks";
import { ME, type Me } from "../api/accounts";
import { tokenEvents } from "../api/client";
import { useGet } from "../lib/loading";
import { completeAddress, linkTo, useSegments } from "../lib/routes";
import { Session, SessionContext } from "../lib/session";
import { forgetToken, storedToken } from "../lib/token";
import { PendingPage } from "../ui/Notice";
import { Pages } from "./Pages";
import { SignIn } from "./SignIn";
import { TopBar } from "./TopBar";

const LAST_PROJECT = "dray.project";

function usualProject({ projects }: Me): string {
  const preferred = [localStorage.getItem(LAST_PROJECT) ?? "", "default"];
  return preferred.find((project) => projects.includes(project)) ?? projects[0] ?? "default";
}

function signOut() {
  forgetToken();
  location.hash = "";
  location.reload();
}

function Console({ me, refresh }: { me: Me; refresh: () => void }) {
  const segments = useSegments();
  const [root, named, ...rest] = segments;
  const session = new Session(me, root === "projects" && named ? named : usualProject(me), refresh);
  const { project } = session;
  const [area = session.may("seeTransfers") ? "transfers" : "data", ...below] = rest;
  useEffect(() => {
    localStorage.setItem(LAST_PROJECT, project);
    if (!rest.length) completeAddress(segments, linkTo(project, area));
  }, [project, rest.length]);
  useEffect(() => scrollTo(0, 0), [area, below[0], below[2]]);
  return (
    <SessionContext.Provider value={session}>
      <TopBar area={area} onSignOut={signOut} />
      <main key={project}>
        <Pages area={area} segments={below} />
      </main>
    </SessionContext.Provider>
  );
}

export function App() {
  const [hasToken, setHasToken] = useState(storedToken() !== null);
  const [wasRefused, setRefused] = useState(false);
  const me = useGet(hasToken ? ME : null);
  useEffect(() => {
    const onRefused = () => setRefused(true);
    tokenEvents.addEventListener("refused", onRefused);
    return () => tokenEvents.removeEventListener("refused", onRefused);
  }, []);
  function onSignedIn() {
    setHasToken(true);
    setRefused(false);
    me.reload();
  }
  const needsToken = !hasToken || wasRefused;
  return (
    <>
      {needsToken && <SignIn wasRefused={wasRefused} onSignedIn={onSignedIn} />}
      {/* Hidden and not removed, so that what was typed outlasts a revoked token. */}
      <div hidden={needsToken}>
        {me.data ? (
          <Console me={me.data} refresh={me.reload} />
        ) : (
          <main>{!needsToken && <PendingPage title="dray" of={me} />}</main>
        )}
      </div>
    </>
  );
}
