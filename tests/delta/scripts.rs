//! Seeded scripts that no encoder would choose: any operation after any other, from anywhere.

use crate::rows::{length, noise};
use crate::spec;
use rand::Rng;
use rand::rngs::SmallRng;

/// A well-formed script between these lengths.
pub fn script(rng: &mut SmallRng, base_len: usize, target_len: usize) -> Vec<u8> {
    let mut out = vec![if base_len == target_len { 0x10 } else { 0x11 }];
    number(&mut out, target_len);
    if base_len != target_len {
        number(&mut out, base_len);
    }
    let (mut done, mut shift, longest) = (0, 0, length(rng, target_len) + 3);
    while done < target_len {
        let literals = length(rng, (target_len - done).min(20));
        let (at, room) = (done + literals, target_len - done - literals);
        let len = (3 + length(rng, longest)).min(room);
        let lines_up = at.checked_add_signed(shift).is_some_and(|from| from + len <= base_len);
        let op = match rng.random_range(0..4) {
            _ if len == 0 => 0,
            op @ (0 | 3) if lines_up => op,
            0 | 1 | 3 if len <= base_len => 1,
            _ if at > 0 => 2,
            _ => continue,
        };
        let field = if len == room && (len < 3 || rng.random()) { 0 } else { len - 2 };
        out.push(op << 6 | (literals.min(7) << 3 | field.min(7)) as u8);
        continuation(&mut out, literals);
        out.extend(noise(rng, literals));
        continuation(&mut out, field);
        match op {
            1 => {
                // Mostly back in line or just off it, where a copy overlaps its source.
                let near = (at + rng.random_range(0..9)).saturating_sub(4);
                let from = [at, near, rng.random_range(0..=base_len)][rng.random_range(0..3)];
                let by = from.min(base_len - len) as isize - at as isize - shift;
                number(&mut out, if by < 0 { -2 * by - 1 } else { 2 * by } as usize);
                shift += by;
            }
            2 => number(&mut out, length(rng, at - 1)),
            3 => {
                let mut bitmap = noise(rng, len.div_ceil(8));
                bitmap[(len - 1) / 8] >>= 7 - (len - 1) % 8;
                let marks: u32 = bitmap.iter().map(|byte| byte.count_ones()).sum();
                out.extend(bitmap);
                out.extend(noise(rng, marks as usize));
            }
            _ => {}
        }
        done = at + len;
    }
    out
}

/// `plain` behind the checksums of `base` and `target`.
pub fn checked(base: &[u8], target: &[u8], plain: &[u8]) -> Vec<u8> {
    [&[0x12][..], &spec::crc32c(base), &spec::crc32c(target), plain].concat()
}

fn continuation(out: &mut Vec<u8>, field: usize) {
    if field >= 7 {
        number(out, field - 7);
    }
}

fn number(out: &mut Vec<u8>, mut value: usize) {
    while value >= 128 {
        out.push(value as u8 | 128);
        value >>= 7;
    }
    out.push(value as u8);
}
