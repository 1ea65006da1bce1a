/** `geoldp/h3`: what a map of H3 cells needs. */

export { cellToParent, isValidCell, latLngToCell } from "h3-js";
