//! Saves what the walk sees, for someone to look at. It needs a Vulkan or OpenGL driver, but no display.

use std::{path::Path, sync::Arc};

use egui_kittest::HarnessBuilder;
use egui_system_font_provider::SystemFontProvider;

use super::deck::Deck;

/// Gives the harness the system's fonts, as the real window has them.
pub fn prepare<State>(builder: HarnessBuilder<State>) -> HarnessBuilder<State> {
    builder.allow_missing_glyphs().with_context_setup(|context| {
        context.add_font_provider(Arc::new(SystemFontProvider::new()));
    })
}

impl Deck {
    pub fn save_picture(&mut self, name: &str) {
        let Some(pictures) = std::env::var_os("PARTYLINE_PICTURES") else { return };
        let folder = Path::new(&pictures).join(format!("{}x{}", self.size.x, self.size.y));
        std::fs::create_dir_all(&folder).unwrap();
        let file = folder.join(format!("{}.png", name.replace(' ', "-")));
        self.window.render().unwrap().save(file).unwrap();
    }
}
