// What the modules in desk/ may assume of stage.js.

import type { Port, View } from "./desk/main.js";

export const Stage: new (port: Port) => View;
