//! XMEGA's DES instruction: one round of FIPS 46, with the block in r7:r0 and the key in r15:r8.
//!
//! The manual fixes only the result of all sixteen rounds. In between, the key registers here stay as they were.

/// Each S-box as four rows of sixteen digits.
const S_BOXES: [[u64; 4]; 8] = [
    [0xe4d1_2fb8_3a6c_5907, 0x0f74_e2d1_a6cb_9538, 0x41e8_d62b_fc97_3a50, 0xfc82_4917_5b3e_a06d],
    [0xf18e_6b34_972d_c05a, 0x3d47_f28e_c01a_69b5, 0x0e7b_a4d1_58c6_932f, 0xd8a1_3f42_b67c_05e9],
    [0xa09e_63f5_1dc7_b428, 0xd709_346a_285e_cbf1, 0xd649_8f30_b12c_5ae7, 0x1ad0_6987_4fe3_b52c],
    [0x7de3_069a_1285_bc4f, 0xd8b5_6f03_472c_1ae9, 0xa690_cb7d_f13e_5284, 0x3f06_a1d8_945b_c72e],
    [0x2c41_7ab6_853f_d0e9, 0xeb2c_47d1_50fa_3986, 0x421b_ad78_f9c5_630e, 0xb8c7_1e2d_6f09_a453],
    [0xc1af_9268_0d34_e75b, 0xaf42_7c95_61de_0b38, 0x9ef5_28c3_704a_1db6, 0x432c_95fa_be17_608d],
    [0x4b2e_f08d_3c97_5a61, 0xd0b7_491a_e35c_2f86, 0x14bd_c37e_af68_0592, 0x6bd8_14a7_950f_e23c],
    [0xd284_6fb1_a93e_50c7, 0x1fd8_a374_c56b_0e92, 0x7b41_9ce2_06ad_f358, 0x21e7_4a8d_fc90_356b],
];
const P: [u8; 32] = [
    16, 7, 20, 21, 29, 12, 28, 17, 1, 15, 23, 26, 5, 18, 31, 10, 2, 8, 24, 14, 32, 27, 3, 9, 19, 13, 30, 6, 22, 11, 4,
    25,
];
const PC1: [u8; 56] = [
    57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59, 51, 43, 35, 27, 19, 11, 3, 60, 52, 44, 36, 63, 55,
    47, 39, 31, 23, 15, 7, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 28, 20, 12, 4,
];
const PC2: [u8; 48] = [
    14, 17, 11, 24, 1, 5, 3, 28, 15, 6, 21, 10, 23, 19, 12, 4, 26, 8, 16, 7, 27, 20, 13, 2, 41, 52, 31, 37, 47, 55, 30,
    40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32,
];
/// How far the key's halves have rotated by each round.
const ROTATION: [u32; 16] = [1, 2, 4, 6, 8, 10, 12, 14, 15, 17, 19, 21, 23, 25, 27, 28];

/// The standard numbers bits from 1, at the top of a `width`-bit value.
fn permute(value: u64, width: u8, order: &[u8]) -> u64 {
    order.iter().fold(0, |out, &from| out << 1 | (value >> (width - from)) & 1)
}

pub(crate) fn round(block: u64, key: u64, number: u32, decrypt: bool) -> u64 {
    let initial: [u8; 64] = std::array::from_fn(|i| [58, 60, 62, 64, 57, 59, 61, 63][i / 8] - 8 * (i % 8) as u8);
    let mut last = [0; 64];
    for (to, &from) in (1..).zip(&initial) {
        last[usize::from(from) - 1] = to;
    }

    let halves = permute(key, 64, &PC1);
    let rotation = ROTATION[if decrypt { 15 - number } else { number } as usize];
    let rotate = |half: u64| (half << rotation | half >> (28 - rotation)) & 0xfff_ffff;
    let subkey = permute(rotate(halves >> 28) << 28 | rotate(halves & 0xfff_ffff), 56, &PC2);

    let block = permute(block, 64, &initial);
    let (left, right) = (block >> 32, block & 0xffff_ffff);
    let substituted = (0..).zip(S_BOXES).fold(0, |out, (index, rows)| {
        let six = (u64::from((right as u32).rotate_left(4 * index + 5)) ^ subkey >> (42 - 6 * index)) & 0x3f;
        out << 4 | rows[(six >> 4 & 2 | six & 1) as usize] >> (60 - 4 * (six >> 1 & 15)) & 15
    });
    let mixed = left ^ permute(substituted, 32, &P);
    permute(if number == 15 { mixed << 32 | right } else { right << 32 | mixed }, 64, &last)
}
