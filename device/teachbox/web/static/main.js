// Starts the page. Each view draws itself from state.js, which feed.js keeps up to date.

import "./taps.js";
import "./advice.js";
import "./answer.js";
import "./classes.js";
import "./guide.js";
import "./phone.js";
import "./picture.js";
import "./recent.js";
import "./region.js";
import "./tabs.js";
import "./top-bar.js";
import { follow } from "./feed.js";

// The token is in a cookie by now, and should be neither on screen nor in a bookmark.
const here = new URL(location);
here.searchParams.delete("token");
history.replaceState(null, "", here);

follow();
