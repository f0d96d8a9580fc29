//! The columnar codec against the decoder from the format's page, and against PostgreSQL's.

use super::{dirty_stack, same};
use crate::columnar::Features;
use crate::columnar::spec::{self, Verdict};
use crate::guard::{Guarded, Side};
use crate::oracle;
use pglzx::columnar::{self, Decoder, Encoder, Error};
use pglzx::{Backend, Level};

/// The codec's levels.
pub const LEVELS: [Level; 2] = [Level::Fast, Level::Balanced];

/// Each guard, and what the output buffer and the stack hold before the call.
const SETTINGS: [(Side, u8); 2] = [(Side::Back, 0xff), (Side::Front, 0x00)];

/// Every backend writes the same image, whatever its memory held, into any buffer that it fits and
/// no other. It decodes to `page`. PostgreSQL refuses it if it is columnar, and reads it if not.
/// Returns the image and what it uses, which is nothing for a pglz stream.
pub fn encoder(page: &[u8], level: Level) -> (Vec<u8>, Features) {
    let image = columnar::encode(page, level).unwrap();
    assert!(image.len() <= columnar::bound(page.len()));
    for backend in Backend::available() {
        let encoder = Encoder::new(level).backend(backend);
        let encode = |room: usize, (side, fill): (Side, u8)| {
            let (src, mut dst) = (Guarded::copy(page, side), Guarded::filled(room, fill, side));
            dirty_stack(u16::from_le_bytes([fill; 2]));
            let len = encoder.encode_into(&src, &mut dst);
            same(
                len.as_ref().map(|&len| &dst[..len]),
                if room < image.len() { Err(&Error::OutputTooSmall) } else { Ok(&image) },
                format_args!("{encoder:?}, {} bytes into {room}", page.len()),
            );
        };
        SETTINGS.into_iter().for_each(|setting| encode(image.len(), setting));
        // One byte too few, or as many as the image's last byte picks.
        let cut = image.last().map_or(0, |&byte| usize::from(byte.saturating_sub(128)));
        encode(image.len().saturating_sub(1 + cut * image.len() / 127), SETTINGS[0]);
    }

    if columnar::is_columnar(&image) {
        assert_eq!(image[..4], [1, 0, 0, 1]);
        assert!(image.len() < page.len());
        for complete in [false, true] {
            assert!(oracle::decompress(&image, page.len(), complete).is_none());
        }
    }
    let (decoded, used) = decoder(&image, page.len()).expect("the encoder's image is not valid");
    same::<Error>(Ok(&decoded), Ok(page), format_args!("round trip at {level}"));
    (image, used)
}

/// Every backend gives the same result, whatever its memory held. That is the result of the decoder
/// from the format's page as far as the page says, or PostgreSQL's for a pglz stream. Returns a
/// valid image's page, and what the image uses.
pub fn decoder(image: &[u8], len: usize) -> Option<(Vec<u8>, Features)> {
    let mut page = vec![0xa5; len];
    let result = columnar::decode_into(image, &mut page).map(|_| page);
    for backend in Backend::available() {
        for (side, fill) in SETTINGS {
            let (src, mut dst) = (Guarded::copy(image, side), Guarded::filled(len, fill, side));
            dirty_stack(u16::from_le_bytes([fill; 2]));
            let found = Decoder::new().backend(backend).decode_into(&src, &mut dst);
            let context = format_args!("{backend}, {} bytes to {len}", image.len());
            same(found.as_ref().map(|&len| &dst[..len]), result.as_deref(), context);
        }
    }

    let verdict = match image {
        [1, 0, 0, 1, ..] | [1, 0, 0] => spec::decode(image, len),
        &[1, 0, 0, version, ..] => {
            assert_eq!(result.err(), Some(Error::UnknownVersion(version)));
            return None;
        }
        _ => {
            assert!(matches!(result, Ok(_) | Err(Error::Stream(_))));
            let page = oracle::decompress(image, len, true);
            assert!(result.ok() == page, "a pglz stream of {} bytes to {len}", image.len());
            return Some((page?, Features::new()));
        }
    };
    let context = format_args!("against the format's page, {} bytes to {len}", image.len());
    match verdict {
        Verdict::Valid(page, used) => {
            same(result.as_deref(), Ok(&page), context);
            return Some((page, used));
        }
        Verdict::Contradictory(settled) => {
            let found = result.as_ref().expect("the crate does not look for contradictions");
            let page: Vec<_> = settled.iter().zip(found).map(|(a, &b)| a.unwrap_or(b)).collect();
            same(result.as_deref(), Ok(&page), context);
        }
        Verdict::Corrupt => same(result.as_deref(), Err(&Error::Corrupt), context),
        Verdict::Open => assert!(matches!(result, Ok(_) | Err(Error::Corrupt))),
    }
    None
}
