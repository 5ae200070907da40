export { Channel, channel, hasSubscribers, subscribe, tracingChannel, unsubscribe } from "jco-std/diagnostics-channel.js";
