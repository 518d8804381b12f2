# A strip of death with a gap at one end.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 8, y: 0, z: 5}
      rotations: [0]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 23, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 33.9, y: 0, z: 3}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 30, y: 0, z: 33}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
