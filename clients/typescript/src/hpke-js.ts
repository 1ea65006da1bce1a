/** `geoldp/hpke-js`: the same as `geoldp/hpke` in plain JavaScript, for React Native and older browsers. */

import { AEAD_AES_128_GCM, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "@panva/hpke-noble";
import { CipherSuite } from "hpke";
import { sealWith } from "./protocol/suite.js";

export const seal = sealWith(
  new CipherSuite(KEM_DHKEM_X25519_HKDF_SHA256, KDF_HKDF_SHA256, AEAD_AES_128_GCM),
);
