//! Renders some spheres on the best device, and writes them to the PNG file that is named.

#![deny(unsafe_code)]

use std::error::Error;
use std::fs::File;
use std::io::Write;

use gpukernel::Device;
use path_tracer::{camera, kernels, render};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "spheres.png".into());
    let (device, shape) = (Device::open_for(&kernels::tracer::MODULE)?, [360, 640]);
    write_png(File::create(&path)?, &render(&device, camera(shape[1], 128), shape)?, shape)?;
    println!("Rendered {path} on {device}");
    Ok(())
}

fn write_png(
    file: impl Write,
    pixels: &[[u8; 3]],
    [rows, columns]: [usize; 2],
) -> Result<(), Box<dyn Error>> {
    let mut encoder = png::Encoder::new(file, columns.try_into()?, rows.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_holds_what_plain_rust_computes() -> Result<(), Box<dyn Error>> {
        let (camera, shape) = (camera(37, 4), [21, 37]);
        let mut file = Vec::new();
        write_png(&mut file, &render(&Device::open()?, camera, shape)?, shape)?;
        let mut found = [0; 21 * 37 * 3];
        png::Decoder::new(std::io::Cursor::new(file)).read_info()?.next_frame(&mut found)?;

        assert_eq!(path_tracer::render_on_host(camera, shape).as_flattened(), found);
        assert!(
            found.contains(&255) && found.iter().any(|&it| it < 80),
            "the lamp or the shadows are missing"
        );
        Ok(())
    }
}
