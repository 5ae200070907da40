export { BlockList } from "jco-std/net/block-list.js";
export { isIP, isIPv4, isIPv6 } from "jco-std/net/ip.js";
export { SocketAddress } from "jco-std/net/socket-address.js";
