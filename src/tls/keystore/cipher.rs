//! The block ciphers that protect keys on disk, all in CBC mode.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, InnerIvInit, KeyInit};

use crate::config::Secret;

#[derive(Clone, Copy)]
pub(super) enum Cipher {
    Aes128,
    Aes192,
    Aes256,
    Des,
    TripleDes,
    Rc2With40Bits,
    Rc2With128Bits,
}

impl Cipher {
    pub fn key_length(self) -> usize {
        match self {
            Self::Rc2With40Bits => 5,
            Self::Des => 8,
            Self::Aes128 | Self::Rc2With128Bits => 16,
            Self::Aes192 | Self::TripleDes => 24,
            Self::Aes256 => 32,
        }
    }

    /// `None` if the padding comes out wrong, as it mostly does with a wrong key.
    pub fn decrypt(self, key: &[u8], iv: &[u8], data: &[u8]) -> Option<Secret<Vec<u8>>> {
        let decrypt = match self {
            Self::Aes128 => decrypt::<aes::Aes128>,
            Self::Aes192 => decrypt::<aes::Aes192>,
            Self::Aes256 => decrypt::<aes::Aes256>,
            Self::Des => decrypt::<des::Des>,
            Self::TripleDes => decrypt::<des::TdesEde3>,
            Self::Rc2With40Bits | Self::Rc2With128Bits => decrypt::<rc2::Rc2>,
        };
        decrypt(key, iv, data).map(Secret::new)
    }
}

fn decrypt<C: BlockCipherDecrypt + KeyInit>(key: &[u8], iv: &[u8], data: &[u8]) -> Option<Vec<u8>> {
    let mode = cbc::Decryptor::inner_iv_slice_init(C::new_from_slice(key).ok()?, iv).ok()?;
    mode.decrypt_padded_vec::<Pkcs7>(data).ok()
}
