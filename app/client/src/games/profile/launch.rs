//! From a profile's command to a program that is ready to start.

use std::{net::Ipv4Addr, path::PathBuf};

use partyline_net::files;

use super::{Side, Stop, options::Choice};
use crate::{
    GameProfile,
    games::{
        Failure,
        process::Launch,
        template::{Placeholder, Values},
        variables::Variables,
    },
};

impl GameProfile {
    /// The options are left empty.
    pub(in crate::games) fn values(
        &self,
        host: Ipv4Addr,
        ports: &[u16],
        players: u8,
        name: String,
    ) -> Values {
        Values {
            host,
            ports: ports.into(),
            options: vec![Default::default(); self.options.len()],
            data: self.data.clone(),
            stamp: jiff::Zoned::now().strftime("%Y-%m-%d_%H-%M-%S").to_string(),
            side: Side::Guest.word(),
            variables: Variables::of_this_process(),
            players: players.clamp(1, self.max_players),
            name,
        }
    }

    /// A value comes from the host, so only one that this machine has too is taken.
    fn take_options(
        &self,
        side: Side,
        chosen: &[Choice],
        values: &mut Values,
    ) -> Result<(), Failure> {
        for (position, option) in self.options.iter().enumerate() {
            if !self.is_told(side, &Placeholder::Option(position)) {
                continue;
            }

            let choice = match chosen.iter().find(|choice| choice.name == option.name) {
                // The error lists this profile's own values, which may be paths.
                Some(choice) => {
                    self.check_option(&option.name, &choice.value).map_err(|error| {
                        let cause = format!(
                            "The option `{}` has no value `{}` there.",
                            option.name, choice.value
                        );
                        Failure::with_detail(cause, error.to_string())
                    })?
                }
                None => self.default_choice(option),
            };
            values.options[position] = option.expand(&choice.value, &values.variables);
        }
        Ok(())
    }

    /// Writes the profile's files too. Gives none if the profile has no such command.
    pub(in crate::games) fn prepare(
        &self,
        side: Side,
        chosen: &[Choice],
        mut values: Values,
        log: PathBuf,
    ) -> Result<Option<Launch>, Failure> {
        let Some(line) = self.command(side) else { return Ok(None) };
        values.side = side.word();
        self.take_options(side, chosen, &mut values)?;
        let mut program = self
            .find(line)
            .map_err(|why| Failure::with_detail("The game is not installed.", why))?;
        program.folder = self.folder.as_ref().map(|folder| self.resolve(folder)).or(program.folder);

        let unwritten =
            |why: String| Failure::with_detail("The game's files could not be written.", why);
        for folder in self.own_folders() {
            files::private_folder(&folder)
                .map_err(|error| unwritten(format!("{}: {error}.", folder.display())))?;
        }
        for file in self.files.iter().filter(|file| file.is_for(side)) {
            file.write(&self.data, &values).map_err(|error| unwritten(format!("{error}.")))?;
        }

        let mut launch = Launch::new(program, line.fill(&values), &self.data, log);
        launch.env =
            self.env.iter().map(|(name, value)| (name.clone(), value.fill(&values))).collect();
        launch.stop = Stop {
            time: self.stop_time,
            signal: self.stop_signal,
            input: self.stop_input.as_ref().map(|text| text.fill_text(&values)),
            may_have_no_console: side != Side::Host,
        };
        launch.is_launcher = self.is_launcher;
        launch.is_listened_to = side == Side::Host && self.ready_text.is_some();
        Ok(Some(launch))
    }

    /// Those under `{data}` that it names. Few games make the folder that they are told to save in.
    fn own_folders(&self) -> Vec<PathBuf> {
        let listed = self.options.iter().flat_map(|option| option.folders());
        let named = listed.chain(&self.folder).map(|folder| self.resolve(folder));
        named.filter(|folder| folder.starts_with(&self.data)).chain([self.data.clone()]).collect()
    }
}
