package vaultkv

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store/driver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/tf"
)

var resource = driver.Resource{
	Name: "vault_kv_secret",
	Description: "A secret in a KV version 2 engine of Vault or OpenBao. Its value is a JSON object, compared by meaning, and its tags are custom metadata. " +
		"See [Vault](../guides/vault.md).",

	NameHelp: "The secret's path within the mount, such as `app/prod/db`.",
	Scope: driver.Scope{
		Arguments: map[string]driver.Argument{
			"mount":     {Help: "Where the engine is mounted, such as `secret`. It must be set.", Check: func(path string) error { return Mount{Path: path}.Check() }},
			"namespace": {Help: "The namespace, relative to the provider's. With a slash in front, it is from the root.", Check: CheckMountPath},
		},
		Required:    []string{"mount"},
		Identifying: []string{"mount", "namespace"},
		Read:        func(args tf.Object) (string, error) { return mountOf(args), nil },
		Identify:    mountArguments,
		Imported: func(id string, address store.Address) tf.Object {
			if parsed, err := store.ParseAddress(id); err == nil {
				return mountArguments(parsed.Scope)
			}
			return mountArguments(MountOf(address.Scope).Path)
		},
	},

	IDAttribute: "id",
	Computed: map[string]schema.Attribute{
		"id":      tf.ComputedString("`MOUNT/data/NAME`, as a policy names it."),
		"version": schema.Int64Attribute{Computed: true, MarkdownDescription: "The current version."},
	},
	Identify: func(_ tf.Object, secret driver.Identity) tf.Object {
		return tf.Object{"id": secret.ID, "version": secret.Number()}
	},

	Predecessor: vaultKVSecret,
	Lookup: driver.Lookup{
		Noun: "a secret from Vault or OpenBao as a JSON object, with one call that needs only the right to read its data",
		Attributes: map[string]driver.Attribute{
			"name":    {Type: types.StringType, Mode: driver.Required, Help: "The secret's path within the mount.", Check: Rules.CheckName},
			"version": {Type: types.Int64Type, Mode: driver.InputOrResult, Help: "The version to read, if not the current one."},
			"id":      {Type: types.StringType, Mode: driver.Result, Help: "`MOUNT/data/NAME`."},
			"tags":    {Type: types.MapType{ElemType: types.StringType}, Mode: driver.Result, Help: "The custom metadata, without holder marks."},
		},
		Check: func(tf.Object) error { return nil },
		Query: func(args tf.Object) (store.Address, store.Query, error) {
			name := args.Text("name")
			return store.Address{Kind: Kind, Scope: mountOf(args), Name: name}, store.Query{Name: name, Version: args.Text("version"), Parts: store.WithValue}, nil
		},
		Results: func(secret store.Secret) tf.Object {
			return tf.Object{"tags": tf.StringMap(tf.TagValues(secret.Tags.WithoutMarks()))}
		},
	},
}

func mountOf(args tf.Object) string {
	return Mount{Namespace: args.Text("namespace"), Path: args.Text("mount")}.Scope()
}

func mountArguments(scope string) tf.Object {
	mount := MountOf(scope)
	return tf.Object{"mount": types.StringValue(mount.Path), "namespace": tf.StringOrNull(mount.Namespace)}
}

// vaultKVSecret moves a vault_kv_secret_v2. Its state includes custom metadata that others set, so none is taken over.
// That resource ignored outside writes, so the first refresh must not mistake one for the configured value.
var vaultKVSecret = driver.Predecessor{Provider: "vault", Resource: "vault_kv_secret_v2", Read: func(old tf.Object) (driver.Moved, error) {
	args := old.Only("mount", "name", "namespace").With(tf.Object{"on_drift": types.StringValue("keep")})
	if !args.Has("mount") || !args.Has("name") {
		return driver.Moved{}, errors.New("its state has no mount or name\nRun `apply -refresh-only` with the old configuration first")
	}
	if old.Number("data_json_wo_version") > 0 {
		args["value_wo_version"] = old["data_json_wo_version"]
	} else if old.Has("data_json") {
		args["value"] = old["data_json"]
	}
	return driver.Moved{
		Args: args, Address: store.Address{Kind: Kind, Scope: mountOf(args), Name: args.Text("name")},
		ID: MountOf(mountOf(args)).Path + "/data/" + args.Text("name"), Version: old.Elements("metadata").Text("version"),
	}, nil
}}
