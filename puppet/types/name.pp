# @summary The name of a user, a group, a unit or a rule.
type Yarnshim::Name = Pattern[/\A\w[-.@\w]*\z/]
