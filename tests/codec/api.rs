//! The forms of each call, and the errors that are about the caller's memory.

use pglzx::{CompressError, Compressor, Decompressor, Level, Strategy};
use pglzx_testkit::data::{self, Kind};

#[test]
fn every_form_gives_one_result() {
    let src = Kind::Json.generate(&mut data::rng(1), 3000);
    for &level in Level::ALL {
        let stream = pglzx::compress(&src, level).unwrap();
        let mut dst = vec![0; pglzx::compress_bound(src.len())];
        let len = pglzx::compress_into(&src, &mut dst, level).unwrap();
        assert_eq!(dst[..len], stream);
        let mut uninit = Box::new_uninit_slice(src.len());
        assert_eq!(
            *Compressor::new(level).compress_into_uninit(&src, &mut uninit).unwrap(),
            stream
        );

        assert_eq!(pglzx::decompress(&stream, src.len()).unwrap(), src);
        assert_eq!(pglzx::decompress_partial(&stream, 1000).unwrap(), src[..1000]);
        assert_eq!(pglzx::decompress_partial(&stream, 9000).unwrap(), src);
        assert_eq!(*Decompressor::new().decompress_into_uninit(&stream, &mut uninit).unwrap(), src);
    }
}

#[test]
fn a_short_output_buffer_is_an_error_that_gives_the_size() {
    for &level in Level::ALL {
        let error = pglzx::compress_into(&[0; 100], &mut [0; 73], level).unwrap_err();
        assert_eq!(error, CompressError::OutputTooSmall { needed: 74 });
        assert!(!error.is_refusal());
        assert!(pglzx::compress_into(&[0; 100], &mut [0; 74], level).is_ok());
    }
}

#[test]
fn refusals_name_their_cause() {
    let noise = data::random(&mut data::rng(2), 100);
    let table = [
        (&noise[..0], Strategy::ALWAYS, "0 bytes is too small"),
        (&noise[..31], Strategy::DEFAULT, "31 bytes is too small to compress (the least is 32)"),
        (&noise, Strategy { max_input_size: 99, ..Strategy::ALWAYS }, "the most is 99"),
        (&noise, Strategy { match_size_good: 0, ..Strategy::ALWAYS }, "match_size_good"),
        (&noise, Strategy::ALWAYS, "incompressible"),
    ];
    for (src, strategy, message) in table {
        let error = Compressor::default().strategy(strategy).compress(src).unwrap_err();
        assert!(error.is_refusal() && error.to_string().contains(message), "{error}");
    }
}

#[test]
fn levels_keep_their_names_and_numbers() {
    for (number, name) in (0..).zip(["stock", "fast", "balanced", "max"]) {
        let level = Level::try_from(number).unwrap();
        assert_eq!((level as i32, level.name(), name.parse()), (number, name, Ok(level)));
    }
    assert!([-1, 4, i32::MIN].into_iter().all(|number| Level::try_from(number).is_err()));
    assert!("best".parse::<Level>().is_err());
}
