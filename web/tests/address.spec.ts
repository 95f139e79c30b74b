import { expect, rowsOf, signIn, test } from "./fixtures";
import { stage } from "./stage";

test("an address that is opened as the console first appears is kept", async ({ page, project }) => {
  await page.goto(stage().url);
  await page.evaluate((hash) => {
    const observer = new MutationObserver(() => {
      if (!document.body.textContent.includes("Sign out")) return;
      observer.disconnect();
      location.hash = hash;
    });
    observer.observe(document.body, { childList: true, subtree: true });
  }, `#/projects/${project.id}/settings/destinations`);
  await signIn(page, stage().token);
  await expect(rowsOf(page, "Destinations")).toHaveText([/embedded/]);
  await expect(page).toHaveURL(/settings\/destinations$/);
});
