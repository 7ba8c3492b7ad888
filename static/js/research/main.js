import { enableCopying } from "./copy.js";
import { enableDropping } from "./drop.js";
import { keepLive } from "./live.js";
import { enableRepeating } from "./repeat.js";
import { enableReviewing } from "./review.js";

enableCopying();
enableDropping();
enableRepeating();
enableReviewing();
keepLive();
