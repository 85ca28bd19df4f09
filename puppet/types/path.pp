# @summary An absolute path with no slash at its end, and nothing that a shell or systemd would take for more than a name.
type Yarnshim::Path = Pattern[/\A(\/[-.,:=+@[:word:]]+)+\z/]
