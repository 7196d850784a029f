// Starts the page. The other modules read the report as they load, so it is unpacked first.

import { unpackReport } from "page/data";

await unpackReport();
await import("page/main");
