import { enableCopying } from "./copy.js";
import { keepLive } from "./live.js";
import { enableRepeating } from "./repeat.js";

enableCopying();
enableRepeating();
keepLive();
