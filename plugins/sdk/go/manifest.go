package toolbay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"toolbay/internal/shape"
	"toolbay/internal/wit"
)

// manifestExtra has what Toolbay added to the manifest after the WIT was frozen.
type manifestExtra struct {
	Requests []map[string]string `json:"requests,omitempty"`
	TempDir  bool                `json:"tmp,omitempty"`
}

func (g guest) Describe() (wit.Manifest, error) {
	p := g.plugin
	manifest := wit.Manifest{
		Version:      cmp.Or(p.Version, "0.0.0"),
		Instructions: p.Instructions,
		ListCache:    wit.CacheHint{Milliseconds: wit.Milliseconds(p.ListCache), ForEveryone: true},
	}
	var err error
	if manifest.Offer, err = p.describe(&offer{}); err != nil {
		return manifest, err
	}
	for _, files := range p.skills {
		skills, err := findSkills(files)
		if err != nil {
			return manifest, fmt.Errorf("the skills: %w", err)
		}
		manifest.Offer.Skills = append(manifest.Offer.Skills, skills...)
	}
	for _, option := range p.options {
		manifest.Options = append(manifest.Options, wit.Option(option))
	}

	later := manifestExtra{TempDir: p.TempDir}
	for _, request := range p.requests {
		if request.reveals {
			later.Requests = append(later.Requests, map[string]string{"reveal": request.Subject, "reason": request.Reason})
		} else {
			manifest.Requests = append(manifest.Requests, request.AccessRequest)
		}
	}
	if later.TempDir || len(later.Requests) > 0 {
		manifest.Extra, err = shape.Marshal(later, shape.Output)
	}
	return manifest, err
}

func findSkills(files fs.FS) ([][]wit.SkillFile, error) {
	var skills [][]wit.SkillFile
	err := fs.WalkDir(files, ".", func(folder string, found fs.DirEntry, err error) error {
		if err != nil || !found.IsDir() {
			return err
		}
		if _, err := fs.Stat(files, path.Join(folder, "SKILL.md")); err != nil {
			return nil
		}
		skill, err := readSkill(files, folder)
		skills = append(skills, skill)
		return cmp.Or(err, fs.SkipDir)
	})
	if err == nil && len(skills) == 0 {
		err = errors.New("no folder has a SKILL.md")
	}
	return skills, err
}

func readSkill(files fs.FS, folder string) ([]wit.SkillFile, error) {
	var skill []wit.SkillFile
	err := fs.WalkDir(files, folder, func(name string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		bytes, err := fs.ReadFile(files, name)
		payload := wit.Payload{IsBlob: true, Blob: bytes}
		if utf8.Valid(bytes) {
			payload = wit.Payload{Text: string(bytes)}
		}
		skill = append(skill, wit.SkillFile{Path: strings.TrimPrefix(name, folder+"/"), Payload: payload})
		return err
	})
	return skill, err
}
