# @summary An absolute path, with no slash at its end.
type Yarnshim::Path = Pattern[/\A(\/[^\/[:cntrl:]]+)+\z/]
