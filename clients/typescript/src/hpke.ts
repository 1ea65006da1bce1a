/** `geoldp/hpke`: what a shuffled protocol needs, on a platform whose Web Crypto has X25519. */

import { AEAD_AES_128_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "hpke";
import { sealWith } from "./protocol/suite.js";

export const seal = sealWith(
  new CipherSuite(KEM_DHKEM_X25519_HKDF_SHA256, KDF_HKDF_SHA256, AEAD_AES_128_GCM),
);
