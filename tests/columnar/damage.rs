//! A damaged image is an error or a wrong page: the same one that the format's page makes of it.

use pglzx::Level;
use pglzx::columnar::{self, Error, MAX_LEN};
use pglzx_testkit::check::columnar::{LEVELS, decoder};
use pglzx_testkit::columnar::{pages, synthesise};
use pglzx_testkit::data::relations::PageKind;
use pglzx_testkit::{data, stream};
use rand::Rng;

/// Short columnar images and their raw lengths: the encoder's, and those of random choices.
fn images(count: usize) -> impl Iterator<Item = (Vec<u8>, usize)> {
    let image = |seed: usize| {
        let rng = &mut data::rng(seed as u64);
        if seed % 3 == 2 {
            let len = rng.random_range(24..900);
            return (synthesise(rng, len), len);
        }
        let page = PageKind::choose(rng).image(rng, 1024);
        (columnar::encode(&page, LEVELS[seed % 3]).unwrap(), page.len())
    };
    (0..).map(image).filter(|(image, _)| columnar::is_columnar(image)).take(count)
}

#[test]
fn each_flipped_bit() {
    let mut verdicts = [0; 2];
    for (mut image, len) in images(4) {
        for bit in 0..8 * image.len() {
            image[bit / 8] ^= 1 << (bit % 8);
            verdicts[usize::from(decoder(&image, len).is_some())] += 1;
            image[bit / 8] ^= 1 << (bit % 8);
        }
    }
    assert!(verdicts.iter().all(|&count| count > 300), "{verdicts:?}");
}

#[test]
fn mutations() {
    let (rng, mut verdicts) = (&mut data::rng(1), [0; 2]);
    let large = |seed| {
        let page = pages::any(&mut data::rng(seed));
        (columnar::encode(&page, Level::Balanced).unwrap(), page.len())
    };
    for (image, len) in images(200).chain((0..60).map(large)) {
        for _ in 0..20 {
            let mut image = image.clone();
            (0..rng.random_range(1..4)).for_each(|_| stream::mutate(rng, &mut image));
            verdicts[usize::from(decoder(&image, len).is_some())] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

#[test]
fn an_image_that_is_cut_short_or_goes_on_is_refused() {
    for (image, len) in images(6) {
        for end in 0..image.len() {
            assert!(decoder(&image[..end], len).is_none(), "{end} of {} bytes", image.len());
        }
        for more in [&[0][..], &[0xff], &[0; 64]] {
            assert!(decoder(&[&image, more].concat(), len).is_none());
        }
    }
}

#[test]
fn a_wrong_raw_length_is_refused() {
    for (image, len) in images(40) {
        for wrong in [24, len / 2, len - 8, len - 1, len + 1, len + 8, len + 256, 1024, MAX_LEN] {
            assert_eq!(decoder(&image, wrong).is_some(), wrong == len, "{wrong} for {len}");
        }
        for impossible in [0, 1, 23, MAX_LEN + 1] {
            assert!(decoder(&image, impossible).is_none());
        }
        assert_eq!(columnar::decode(&image, usize::MAX), Err(Error::Corrupt));
    }
}

#[test]
fn an_unknown_version_is_refused_by_its_number() {
    let (mut image, len) = images(1).next().unwrap();
    for version in (0..=255).filter(|&version| version != 1) {
        image[3] = version;
        assert_eq!(columnar::decode(&image, len), Err(Error::UnknownVersion(version)));
        assert!(decoder(&image[..4], len).is_none());
    }
    let message = columnar::decode(&image, len).unwrap_err().to_string();
    assert!(message.contains("version 255"), "{message}");
}
