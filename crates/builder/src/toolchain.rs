//! The compiler, the target and the configuration that a project is built with.

use anyhow::{Context, Result, bail};
use boxscore_format::results::Build;
use cargo_config2::{Config, TargetTriple};

use super::compilation::output_of;
use super::project::Project;

impl Project {
    /// The target and toolchain that a build would use.
    pub fn toolchain(&self) -> Result<Build> {
        let words = self.compiler_version()?.split_whitespace();
        Ok(Build {
            target: self.target()?.triple().into(),
            toolchain: Vec::from_iter(words.take(2)).join(" "),
            ..Build::default()
        })
    }

    /// Fills in the profile and the features of `build`. A binary can report its own target and
    /// toolchain, but these two come from the options given to cargo.
    pub fn describe(&self, mut build: Build, default_profile: &str) -> Build {
        let args = &self.args;
        let mut features = Vec::from_iter(args.named_features());
        match (args.all_features, args.no_default_features) {
            (true, _) => features = vec!["all"],
            (false, true) => features.insert(0, "no default"),
            (false, false) => features.insert(0, "default"),
        }
        build.profile = args.profile.as_deref().unwrap_or(default_profile).into();
        build.features = features.join(" + ");
        build
    }

    /// The target that cargo builds for. Fails if its configuration names several.
    pub(super) fn target(&self) -> Result<TargetTriple> {
        let config = self.config()?;
        // Asking `config` would start rustc again to learn the host, which is known already.
        if self.args.target.is_none() && config.build.target.is_none() {
            return Ok(self.host()?.to_owned().into());
        }
        match &config.build_target_for_config(self.args.target.as_deref())?[..] {
            [triple] => Ok(triple.clone()),
            _ => bail!("Cargo's configuration names several targets. Choose one with --target"),
        }
    }

    /// The target that rustc itself runs on.
    pub(super) fn host(&self) -> Result<&str> {
        let mut lines = self.compiler_version()?.lines();
        let host = lines.find_map(|line| line.strip_prefix("host: "));
        host.context("rustc does not name its host")
    }

    /// All that `rustc -vV` says.
    pub fn compiler_version(&self) -> Result<&str> {
        if let Some(version) = self.compiler_version.get() {
            return Ok(version);
        }
        // Like cargo, this finds `rustc` along `PATH`, where rustup chooses the folder's toolchain.
        let rustc = self.config()?.build.rustc.unwrap_or_else(|| "rustc".into());
        let version = output_of(self.place.tool(&rustc).arg("-vV"));
        let version = version.context("rustc does not start")?;
        Ok(self.compiler_version.get_or_init(|| version))
    }

    /// The compiler's version and all of cargo's configuration as JSON, for use in a cache key.
    pub fn configuration(&self) -> Result<String> {
        let all = (self.compiler_version()?, self.config()?);
        Ok(serde_json::to_string(&all)?)
    }

    pub(super) fn config(&self) -> Result<Config> {
        Config::load_with_cwd(&self.place.folder).context("cannot read Cargo's configuration")
    }
}
