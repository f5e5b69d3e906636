//! Finds the installed library through pkg-config.

fn main() {
    let found = pkg_config::Config::new()
        .atleast_version("1.0.0")
        .probe("linclass")
        .and_then(|_| pkg_config::get_variable("linclass", "includedir"));
    match found {
        // The tests compare the declarations with the header in this folder.
        Ok(folder) => println!("cargo::rustc-env=LINCLASS_INCLUDE_DIR={folder}"),
        Err(error) => {
            panic!("install linclass, and name its lib/pkgconfig in PKG_CONFIG_PATH\n{error}")
        }
    }
}
