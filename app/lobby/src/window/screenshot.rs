//! The picture of the window that goes into a bug report.

use std::{io, path::Path};

use partyline_net::files;

pub(crate) fn add_screenshot(folder: &Path, image: &egui::ColorImage) -> io::Result<()> {
    let file =
        io::BufWriter::new(files::private().write(true).open(folder.join("screenshot.png"))?);
    let mut encoder = png::Encoder::new(file, image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgb);

    let mut writer = encoder.write_header()?;
    writer.write_image_data(
        &image
            .pixels()
            .iter()
            .flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()])
            .collect::<Vec<_>>(),
    )?;
    Ok(writer.finish()?)
}
